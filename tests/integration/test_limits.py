"""Input past each limit is refused, under a cap on memory and on CPU time."""

import re
import struct
import subprocess
import sys
import zipfile

import pytest
from tiny import ROOT

from speechbrain_nocasa import limits

CAPPED = """
import resource, sys
from pathlib import Path
from speechbrain_nocasa import audio, errors
from speechbrain_nocasa.corpus import tables, workbooks
from speechbrain_nocasa.text.english.reader import EnglishReader
pages = int(Path("/proc/self/statm").read_text().split()[0])
used = pages * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 500 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
path = Path(sys.argv[1])
with errors.exit_on_input_error():
    if path.suffix == ".wav":
        audio.load_audio(path)
    elif path.suffix == ".txt":
        EnglishReader().read(path.read_text())
    else:
        tables.read_table(path, ["audio", "text"])
"""


def hours_of_sound(path):
    size = 10 * 3600 * 32000
    layout = struct.pack("<IHHIIHH", 16, 1, 1, 16000, 32000, 2, 16)
    with path.open("wb") as file:
        file.write(b"RIFF%bWAVEfmt " % struct.pack("<I", size + 36) + layout)
        file.write(b"data" + struct.pack("<I", size))
        file.truncate(size + 44)


def gigabytes(path):
    with path.open("wb") as file:
        file.truncate(4 * 2**30)


def packed_tightly(path):
    with zipfile.ZipFile(
        path, "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as book:
        book.writestr("xl/worksheets/sheet1.xml", bytes(101 * 10**6))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize(
    "name, write",
    [
        ("long.wav", hours_of_sound),
        ("long.txt", lambda path: path.write_text("1995 " * 10**6)),
        ("large.csv", gigabytes),
        ("rows.csv", lambda p: p.write_text("audio,text\n" + "a,b\n" * 10**7)),
        ("bomb.xlsx", packed_tightly),
    ],
)
def test_too_much_is_refused_with_its_limit(tmp_path, name, write):
    write(path := tmp_path / name)
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, path], capture_output=True, text=True
    )
    path.unlink()
    assert re.fullmatch(r"error: .*limit (of|is) \d.*\n", done.stderr)


def test_the_manual_states_each_limit():
    page = (ROOT / "docs/limits.md").read_text()
    for name, value in vars(limits).items():
        assert not name.isupper() or f" {value:,} " in page, name
