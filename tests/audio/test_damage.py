"""Files as they come off phones: cut short, joined, scratched or miswired."""

import io

import numpy as np
import pytest
import soundfile
from tiny import speech

from speechbrain_nocasa import InputError
from speechbrain_nocasa.audio import encode_audio, load_audio

VOICE = np.resize(speech(), 48000)
FORMS = {
    "mp3": ("mp3", "mp3", 44100),
    "aac": ("adts", "aac", 44100),
    "m4a": ("ipod", "aac", 16000),
    "flac": ("flac", "flac", 16000),
    "aiff": ("aiff", "pcm_s16be", 16000),
    "ogg": ("ogg", "libopus", 48000),
    "webm": ("webm", "libopus", 48000),
}


def encoded(form):
    return encode_audio(VOICE, *FORMS[form])


def scratched(data, count):
    middle = len(data) // 2
    return data[:middle] + bytes(count) + data[middle + count :]


@pytest.mark.parametrize("form", FORMS)
def test_a_file_that_is_cut_short_is_refused(form):
    whole = encoded(form)
    assert len(load_audio(whole)) == pytest.approx(48000, abs=1024)
    # FFmpeg refuses these two itself.
    fault = "damaged" if form in ("aac", "m4a") else "cut short"
    with pytest.raises(InputError, match=fault):
        load_audio(whole[: len(whole) * 3 // 4])


def test_an_mp3_shows_a_cut_by_its_header_or_by_its_last_frame():
    whole = encode_audio(VOICE, "mp3", "mp3", 48000)
    frame = 144 * 64000 // 48000
    plain = whole[-100 * frame :]
    assert b"Info" not in plain
    tagged = plain + b"TAG".ljust(128, b"\0")
    assert len(load_audio(plain)) == len(load_audio(tagged)) == 100 * 1152 // 3
    for cut in whole[: -20 * frame], plain[: -frame // 2]:
        with pytest.raises(InputError, match="cut short"):
            load_audio(cut)


@pytest.mark.parametrize("rate", [44100, 22050])
def test_joined_mp3s_are_heard_in_turn(rate):
    second = encode_audio(VOICE / 2, "mp3", "mp3", rate)
    first, both = (load_audio(encoded("mp3") + s) for s in (b"", second))
    assert len(both) == pytest.approx(96000, abs=2400)
    np.testing.assert_array_equal(both[:47000], first[:47000])
    assert both[49000:].std() == pytest.approx(first.std() / 2, rel=0.1)


@pytest.mark.parametrize("form", ["mp3", "m4a", "flac"])
def test_a_bad_frame_is_passed_over_but_lost_speech_is_not(form):
    whole = encoded(form)
    samples = load_audio(scratched(whole, 300))
    assert len(samples) == pytest.approx(48000, abs=2400)
    with pytest.raises(InputError, match="is damaged.* s of it is lost"):
        load_audio(scratched(whole, len(whole) // 5))


@pytest.mark.parametrize("right, gain", [(-1, 1), (-0.5, 0.75), (0, 0.5)])
def test_an_inverted_channel_does_not_cancel_the_other(right, gain):
    stereo, file = np.stack([VOICE, right * VOICE], 1), io.BytesIO()
    soundfile.write(file, stereo, 16000, "FLOAT", format="WAV")
    for recording in file.getvalue(), (stereo, 16000), (stereo.T, 16000):
        samples = load_audio(recording)
        assert samples.dtype == np.float32
        np.testing.assert_allclose(samples, gain * VOICE, atol=1e-6)


@pytest.mark.parametrize("form", FORMS)
def test_a_codecs_padding_does_not_count_against_the_limit(form):
    samples = load_audio(encoded(form), longest=3)
    assert len(load_audio((samples, 16000), longest=3)) == 48000
    with pytest.raises(InputError, match="longer than"):
        load_audio(encoded(form), longest=2.5)
