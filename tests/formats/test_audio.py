import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
import soundfile

from tractwise import TractwiseError, read_corpus
from tractwise.corpus.records import Utterance
from tractwise.formats.audio import duration, read_audio, read_header


def chirp(rate=16000, seconds=1.0):
    t = np.arange(round(rate * seconds)) / rate
    return 0.5 * np.sin(2 * np.pi * (200 * t + 300 * t**2))


def read(path, rate=None, **span):
    return read_audio(Utterance("u", "u", "s", path, **span), rate)[0]


def compress(path, codec, container, rate=44100):
    with av.open(str(path), "w", format=container) as file:
        stream = file.add_stream(codec, rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(chirp(rate).astype("float32")[None], "fltp", "mono")
        frame.rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])


@pytest.mark.parametrize(
    ("format", "subtype", "tolerance"),
    [("WAV", "PCM_U8", 1e-2), ("WAV", "ULAW", 2e-2), ("WAV", "PCM_16", 1e-4), ("WAV", "PCM_24", 1e-6)]
    + [("WAV", "PCM_32", 1e-6), ("WAV", "FLOAT", 1e-6), ("WAV", "DOUBLE", 1e-6), ("WAVEX", "PCM_24", 1e-6)]
    + [(format, "PCM_16", 1e-4) for format in ("RF64", "W64", "AIFF", "AU", "CAF", "FLAC", "NIST")],
)
def test_every_sample_format_has_one_scale_whatever_the_name(tmp_path, format, subtype, tolerance):
    soundfile.write(path := tmp_path / "a.WAV", chirp(), 16000, subtype, format=format)
    assert read_header(path) == (16000, 1, 1.0, False)
    np.testing.assert_allclose(read(path, start=0.25, end=0.5), chirp()[4000:8000], atol=tolerance)


@pytest.mark.parametrize(
    ("name", "codec", "container"), [("a.mp3", "mp3", "mp3"), ("a.M4A", "aac", "mp4"), ("a.wav", "aac", "mp4")]
)
def test_compressed_audio_keeps_its_timing(tmp_path, name, codec, container):
    compress(path := tmp_path / name, codec, container)
    whole = read(path)
    assert duration(path) == len(whole) / 44100 == pytest.approx(1, abs=0.03)
    np.testing.assert_allclose(read(path, 16000)[4000:12000], chirp()[4000:12000], atol=0.06)
    with ThreadPoolExecutor(4) as pool:
        spans = pool.map(lambda i: read(path, start=i / 10, end=(i + 1) / 10), range(10))
        np.testing.assert_array_equal(np.concatenate(list(spans)), whole[:44100])


def test_mp3s_of_two_rates_joined_into_one(tmp_path):
    for rate in (44100, 32000):
        compress(tmp_path / f"{rate}.mp3", "mp3", "mp3", rate)
    (tmp_path / "a.mp3").write_bytes(b"".join(path.read_bytes() for path in sorted(tmp_path.iterdir())))
    assert duration(tmp_path / "a.mp3") == pytest.approx(2, abs=0.15)


def test_an_mp3_with_a_damaged_end_is_read(tmp_path):
    compress(path := tmp_path / "a.mp3", "mp3", "mp3")
    whole = read(path)
    path.write_bytes(path.read_bytes() + b"APETAGEX" + bytes(range(256)) * 4)
    np.testing.assert_array_equal(read(path)[:44100], whole[:44100])


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 96000])
def test_resampling_gives_the_same_sound(make, rate, monkeypatch):
    monkeypatch.setattr("tractwise.formats.audio._BLOCK", 3000)
    found = read(make({"a.wav": chirp(rate)}, rate) / "a.wav", 16000)
    assert len(found) == 16000
    np.testing.assert_allclose(found[400:-400], chirp()[400:-400], atol=2e-3)


def test_channels(make):
    path = make({"a.wav": np.c_[chirp(), -chirp() / 2]}) / "a.wav"
    for channel, gain in [(0, 1), (1, -0.5), (None, 0.25)]:
        np.testing.assert_allclose(read(path, channel=channel), gain * chirp(), atol=1e-4)


def test_a_span_of_a_long_recording_is_read_alone(tmp_path):
    with soundfile.SoundFile(path := tmp_path / "hour.wav", "w", 16000, 1) as file:
        file.write(chirp())
        file.truncate(3600 * 16000)
    tracemalloc.start()
    samples = read(path, start=3000, end=3001)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(samples) == 16000 and peak < 2**20


def test_a_replaced_file_is_read_anew(make):
    assert duration(make({"a.wav": 1}) / "a.wav") == 1
    assert duration(make({"a.wav": 2}) / "a.wav") == 2


@pytest.mark.parametrize("format", ["WAV", "AIFF", "NIST", "FLAC", "OGG", "MP3"])
def test_audio_that_is_cut_short_is_never_aligned_with_its_whole_transcript(make, tmp_path, format):
    make({"good.wav": 1, "good.txt": "yes", "cut.txt": "one two three"})
    soundfile.write(path := tmp_path / "cut.wav", chirp(seconds=9), 16000, format=format)
    os.truncate(path, path.stat().st_size // 2)
    corpus = read_corpus(tmp_path)
    assert [u.id for u in corpus.utterances] == ["good"]
    assert [(p.recording, "cut short" in p.detail) for p in corpus.problems] == [("cut", True)]


@pytest.mark.parametrize("size", [0xFFFFFFFF - 36, 0, 8000])
def test_a_wav_whose_header_was_never_finished_is_read_whole(make, size):
    path = make({"a.wav": chirp()}) / "a.wav"
    data = path.read_bytes()
    path.write_bytes(data[:4] + (size + 36).to_bytes(4, "little") + data[8:40] + size.to_bytes(4, "little") + data[44:])
    np.testing.assert_allclose(read(path), chirp(), atol=1e-4)
    assert read_header(path) == (16000, 1, 1.0, False)


SHORTEN = b"NIST_1A\n   1024\nchannel_count -i 1\nsample_rate -i 16000\nsample_n_bytes -i 2\n"
SHORTEN += b"sample_byte_format -s2 01\nsample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "not audio"), (b"<html>Not found</html>", "not audio"), (b"RIFF\0\0", "not audio")]
    + [(SHORTEN.ljust(2048), "shorten")],
)
@pytest.mark.parametrize("name", ["a.wav", "a.mp3"])
def test_what_is_not_audio_is_named(make, name, content, message):
    with pytest.raises(TractwiseError, match=f"{name} is .*{message}"):
        read(make({name: content}) / name)


def test_samples_that_are_not_numbers_are_refused(tmp_path):
    soundfile.write(tmp_path / "a.wav", [0, np.nan, 0], 16000, "FLOAT")
    with pytest.raises(TractwiseError, match="not numbers"):
        read(tmp_path / "a.wav")


def test_limits(make, monkeypatch):
    with pytest.raises(TractwiseError, match="4 to 768 kHz"):
        duration(make({"a.wav": 1}, 1000) / "a.wav")
    monkeypatch.setattr("tractwise.formats.audio.MAX_HOURS", 1 / 3600)
    with pytest.raises(TractwiseError, match="longer than the limit"):
        duration(make({"b.wav": 2}) / "b.wav")
