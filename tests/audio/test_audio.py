import gc
import io
import os
import subprocess
import sys

import av
import numpy as np
import pytest
import soundfile
from tiny import speech

from speechbrain_nocasa import InputError
from speechbrain_nocasa.audio import encode_audio, load_audio
from speechbrain_nocasa.audio.activity import has_speech, trim_silence


def tone(rate):
    return 0.5 * np.sin(
        2 * np.pi * 440 * np.arange(rate) / rate, dtype=np.float32
    )


def encode(container, codec, rate, channels):
    """One second of a 440 Hz tone, the same on every channel."""
    layout = ["mono", "stereo"][channels - 1]
    frame = av.AudioFrame.from_ndarray(
        np.tile(tone(rate), (channels, 1)), "fltp", layout
    )
    frame.sample_rate = rate
    buffer = io.BytesIO()
    with av.open(buffer, "w", container) as file:
        stream = file.add_stream(codec, rate, layout=layout)
        file.mux(stream.encode(frame) + stream.encode(None))
    return buffer.getvalue()


@pytest.mark.parametrize(
    "form",
    [
        ("webm", "libopus", 48000, 1),
        ("ipod", "aac", 44100, 2),
        ("mp3", "mp3", 44100, 2),
        ("flac", "flac", 22050, 1),
        ("wav", "pcm_s16le", 48000, 2),
        ("wav", "pcm_u8", 8000, 1),
    ],
    ids=str,
)
def test_any_format_named_wav_keeps_length_pitch_and_level(tmp_path, form):
    path = tmp_path / "take.wav"
    path.write_bytes(encode(*form))
    samples = load_audio(path)
    assert samples.dtype == np.float32
    assert len(samples) == pytest.approx(16000, abs=800)
    assert np.abs(np.fft.rfft(samples, 16000)).argmax() == 440
    assert samples[2000:14000].std() == pytest.approx(0.5 / 2**0.5, rel=0.06)
    np.testing.assert_array_equal(load_audio(path.read_bytes()), samples)


def test_an_array_in_any_layout_equals_its_file(tmp_path):
    stereo = (np.stack([tone(44100), tone(44100) / 3], 1) * 32768).astype(
        np.int16
    )
    soundfile.write(tmp_path / "take.wav", stereo, 44100)
    expected = load_audio(tmp_path / "take.wav")
    for array in stereo, stereo.T, stereo.mean(1) / 32768:
        np.testing.assert_allclose(
            load_audio((array, 44100)), expected, atol=1e-6
        )


@pytest.mark.parametrize(
    "recording, message",
    [
        (b"", "not audio"),
        (b"these are not samples" * 50, "not audio"),
        (encode("wav", "pcm_s16le", 16000, 1)[:9000], "cut short"),
        ("no/such.wav", "no/such.wav: No such file"),
        ((np.array([0, np.nan]), 16000), "NaN"),
        ((np.zeros(9), 0), "not a sample rate"),
        (np.zeros(9), "samples, sample rate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_recordings_name_their_fault(recording, message):
    with pytest.raises(InputError, match=message):
        load_audio(recording)


def test_a_streamed_wav_of_unknown_size_is_whole():
    data = bytearray(encode("wav", "pcm_s16le", 16000, 1))
    start = data.index(b"data") + 4
    data[4:8] = data[start : start + 4] = b"\xff" * 4
    assert len(load_audio(bytes(data))) == 16000


def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("other.wav", tone(16000), 16000)
    with pytest.raises(InputError):
        load_audio(b"ffconcat version 1.0\nfile other.wav\n")


def test_recordings_past_the_limit_are_refused():
    for recording in encode("flac", "flac", 8000, 1), (tone(8000), 8000):
        with pytest.raises(InputError, match="longer than"):
            load_audio(recording, longest=0.5)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_decoding_leaves_no_threads_to_hang_a_forked_loader():
    recording = encode("wav", "pcm_s16le", 48000, 2)
    gc.collect()
    gc.disable()
    try:
        before = set(os.listdir("/proc/self/task"))
        load_audio(recording)
        assert set(os.listdir("/proc/self/task")) <= before
    finally:
        gc.enable()


def room(seconds, level=1e-3):
    return (
        np.random.default_rng(0).normal(0, level, seconds * 16000).astype("f")
    )


@pytest.mark.parametrize("gain", [1, 0.02])
def test_trimming_removes_room_noise_and_no_speech(gain):
    word = speech()
    recording = room(7) * gain
    recording[48000 : 48000 + len(word)] += word * gain
    trimmed = trim_silence(recording)
    assert recording[48000 : 48000 + len(word)].tobytes() in trimmed.tobytes()
    assert len(trimmed) < len(word) + 0.6 * 16000


@pytest.mark.parametrize(
    "samples", [speech(), room(1), np.zeros(999), np.zeros(0)]
)
def test_trimming_leaves_a_clip_with_no_silence_to_cut(samples):
    np.testing.assert_array_equal(trim_silence(samples), samples)


def test_silence_and_noise_are_not_speech_but_a_quiet_voice_is():
    hum = room(3) + 0.1 * np.sin(np.arange(48000) * np.pi / 160)
    for samples in np.zeros(48000), np.ones(48000), room(3), room(3, 0.3), hum:
        assert not has_speech(samples)
    quiet_then_click = np.append(speech() * 1e-3, 1.0)
    assert has_speech(quiet_then_click)
    assert has_speech(np.pad(speech(), (48000, 0)))


def test_the_detector_leaves_the_thread_count():
    script = (
        "import numpy, torch; torch.set_num_threads(2);"
        "from speechbrain_nocasa.audio.activity import has_speech as p;"
        "p(numpy.arange(999.0)); print(torch.get_num_threads())"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script]).strip() == b"2"
    )


def test_a_tag_that_is_not_utf8_does_no_harm():
    wave = encode_audio(speech(), "wav", "pcm_s16le")
    assert b"Lavf" in wave
    tagged = wave.replace(b"Lavf", "Åse ".encode("cp1252"), 1)
    np.testing.assert_array_equal(load_audio(tagged), load_audio(wave))
