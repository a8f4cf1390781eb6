"""Count the prompts that are refused as being in another language.

    python benchmarks/language_check.py FILE...

A FILE is Common Voice's validated.tsv, or has a prompt on each line.
"""

import argparse
import csv
from collections.abc import Callable
from functools import partial
from pathlib import Path

from speechbrain_nocasa import InputError
from speechbrain_nocasa.text.language_check import (
    check_english,
    check_not_english,
)


def read_prompts(path: Path) -> list[str]:
    lines = path.read_text(encoding="utf-8").splitlines()
    if path.suffix != ".tsv":
        return lines
    rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    return [row["sentence"] for row in rows]


def refuses(check: Callable[[str], None], prompt: str) -> bool:
    try:
        check(prompt)
    except InputError:
        return True
    return False


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+")
    print("| File | Prompts | Refused as English | Refused as Malay |")
    print("|---|--:|--:|--:|")
    checks = check_english, partial(check_not_english, language="Malay")
    for path in parser.parse_args().files:
        prompts = read_prompts(path)
        english, malay = (sum(refuses(c, p) for p in prompts) for c in checks)
        print(f"| {path} | {len(prompts)} | {english} | {malay} |")
