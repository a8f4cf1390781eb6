import pytest
from tiny import SAMPLE, SAMPLE_ROWS

from speechbrain_nocasa import InputError
from speechbrain_nocasa.corpus import MANIFEST, Clip, write_manifest
from speechbrain_nocasa.fluency.intake import FluencyIntake
from speechbrain_nocasa.scale import Scale


def test_levels_are_checked_after_the_dev_split(tmp_path, caplog):
    clips = [
        Clip(name, name, str(SAMPLE / row["audio"]), "we", score, name, "train")
        for row, name, score in zip(SAMPLE_ROWS, "ab", "13", strict=False)
    ]
    settings = tmp_path, FluencyIntake(), Scale([1, 2, 3])
    with pytest.raises(InputError, match="set aside .* score (1 or 2|2 or 3)"):
        write_manifest(clips, *settings, dev_share=0.2, seed=0)
    assert not (tmp_path / MANIFEST).exists()
    write_manifest(clips, *settings, dev_share=0, seed=0)
    assert "no training clip has the score 2." in caplog.text
