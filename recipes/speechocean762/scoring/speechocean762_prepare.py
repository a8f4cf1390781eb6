"""Downloads and prepares speechocean762 (OpenSLR 101, CC BY 4.0)."""

import http.client
import logging
import tarfile
import urllib.request
import zlib
from pathlib import Path

from tqdm import tqdm

from speechbrain_nocasa.corpus import read_manifest, write_manifest
from speechbrain_nocasa.corpus.extras import as_perfect, copies_of, cut_words
from speechbrain_nocasa.corpus.fluent_speech import read_fluent_table
from speechbrain_nocasa.corpus.rated_sentences import (
    RatedSentence,
)
from speechbrain_nocasa.corpus.speechocean762 import read_sentences, resplit
from speechbrain_nocasa.errors import InputError
from speechbrain_nocasa.intake import Intake
from speechbrain_nocasa.storage.files import replacing

logger = logging.getLogger(__name__)

NAME, EXTRAS = "speechocean762", "extras"
CREDIT = """\
[speechocean762](https://www.openslr.org/101/) (Zhang et al., Interspeech 2021;
CC BY 4.0), rated by that corpus's five experts."""
LIMITS = """\
Its ratings were learnt only from Mandarin-speaking learners, who read short
sentences into mobile phones. It rates read speech alone, and its agreement with
raters on other accents and on passages has not been measured. Few of its
training speakers are weak, and nearly all of those are adults."""


def prepare_speechocean762(hparams: dict, intake: Intake) -> None:
    """Write the manifest, after downloading the corpus if it is absent.

    `data_folder` is the corpus, or the folder that it is unpacked in. A
    `speaker_table` of speaker and split takes the place of the official split.
    """
    data_folder = Path(hparams["data_folder"])
    root = (
        data_folder if (data_folder / "train").is_dir() else data_folder / NAME
    )
    if not root.exists():
        download(hparams["data_url"], root)
    sentences = read_sentences(root)
    if table := hparams["speaker_table"]:
        sentences = resplit(sentences, Path(table))
    folder, share = hparams["run_folder"].manifest_folder, hparams["dev_share"]
    write_manifest(sentences, folder, intake, None, share, hparams["seed"])


def prepare_extras(hparams: dict, intake: Intake) -> None:
    """Write a second manifest, of what the English model also trains on.

    That is degraded copies of the prepared sentences, single words cut out of
    them, and fluent speech. None comes from a test speaker.
    """
    folder, copiers = hparams["run_folder"].manifest_folder, hparams["copiers"]
    word_table = Path(__file__).parent / hparams["word_table"]
    fluent = read_fluent_table(Path(hparams["fluent_run"], "held_out.csv"))
    splits = read_manifest(folder, True, RatedSentence)
    sentences = [
        sentence for sentence in splits["train"] if sentence.status == "ok"
    ]
    extras = [
        *(
            c
            for s in tqdm(sentences, "Making copies")
            for c in copies_of(s, copiers)
        ),
        *cut_words(sentences, word_table, Path(hparams["copies_folder"])),
        *map(as_perfect, fluent),
    ]
    write_manifest(extras, folder / EXTRAS, intake, None, 0, 0)


def download(url: str, root: Path) -> None:
    """Unpack the archive as it arrives. A broken download leaves nothing."""
    logger.info(f"Downloading {url} to {root}")
    try:
        with (
            replacing(root) as draft,
            urllib.request.urlopen(url, timeout=60) as reply,
            tqdm.wrapattr(reply, "read", reply.length) as stream,
        ):
            with tarfile.open(fileobj=stream, mode="r|gz") as archive:
                for member in archive:
                    inside = member.name.removeprefix("./").partition("/")[2]
                    if inside:
                        archive.extract(
                            member.replace(name=inside), draft, filter="data"
                        )
            stream.read()
            if reply.length:
                raise OSError("the connection was lost")
    except (
        OSError,
        ValueError,
        tarfile.TarError,
        zlib.error,
        http.client.HTTPException,
    ) as error:
        raise InputError(
            f"cannot download {url}: {error}. Try again, or unpack it by hand "
            f"in {root.parent}"
        ) from error
