import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
import soundfile
from scipy.signal import correlate

from tractwise import TractwiseError, read_corpus
from tractwise.corpus.records import Utterance
from tractwise.formats.audio import duration, read_audio, read_header


def chirp(rate=16000, seconds=1.0):
    t = np.arange(round(rate * seconds)) / rate
    return 0.5 * np.sin(2 * np.pi * (200 * t + 300 * t**2))


def read(path, rate=None, **span):
    return read_audio(Utterance("u", "u", "s", path, **span), rate)[0]


def compress(path, codec, container, rate=44100, seconds=1.0, late=lambda time: 0, tags=(), **options):
    """Encode the chirp. The packet that belongs at `time` is stamped `late(time)` seconds later."""
    with av.open(str(path), "w", format=container, options=options) as file:
        file.metadata.update(tags)
        stream = file.add_stream(codec, rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(chirp(rate, seconds).astype("float32")[None], "fltp", "mono")
        frame.rate, frame.pts = rate, 0
        for packet in [*stream.encode(frame), *stream.encode(None)]:
            packet.pts = packet.dts = packet.pts + round(late(packet.pts * packet.time_base) / packet.time_base)
            file.mux(packet)


def onset(samples, part):
    """The sample at which `part` fits best."""
    return int(correlate(samples, part, "valid").argmax())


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
    ("name", "codec", "container"),
    [("a.M4A", "aac", "mp4"), ("a.wav", "aac", "mp4"), ("a.caf", "alac", "caf"), ("a.oga", "flac", "ogg")],
)
def test_compressed_audio_keeps_its_timing(tmp_path, name, codec, container):
    compress(path := tmp_path / name, codec, container)
    whole = read(path)
    assert duration(path) == len(whole) / 44100 == pytest.approx(1, abs=0.03)
    np.testing.assert_allclose(read(path, 16000)[4000:12000], chirp()[4000:12000], atol=0.06)
    with ThreadPoolExecutor(4) as pool:
        spans = pool.map(lambda i: read(path, start=i / 10, end=(i + 1) / 10), range(10))
        np.testing.assert_array_equal(np.concatenate(list(spans)), whole[:44100])


MP3_HEADERS = {
    "lame": {},
    "lame without a tag": {"id3v2_version": "0"},
    "lame after a large tag": {"tags": {"comment": "x" * 20_000}},
    "none": {"write_xing": "0"},
    "none without a tag": {"write_xing": "0", "id3v2_version": "0"},
}


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 32000, 44100])
@pytest.mark.parametrize("header", MP3_HEADERS)
def test_an_mp3_lines_up_with_praat_to_the_sample(tmp_path, rate, header):
    parselmouth = pytest.importorskip("parselmouth")
    compress(path := tmp_path / "a.mp3", "mp3", "mp3", rate, **MP3_HEADERS[header])
    ours, praats = read(path), parselmouth.Sound(str(path)).values[0]
    assert len(ours) - len(praats) in (0, 576, 1152)  # Praat loses the last frame
    np.testing.assert_allclose(ours[: len(praats)], praats, atol=1e-3)


@pytest.mark.parametrize(("rate", "channels"), [(16000, 1), (16000, 2), (44100, 1), (44100, 2)])
def test_an_mp3_cut_from_a_longer_one_lines_up_with_praat(tmp_path, rate, channels):
    parselmouth = pytest.importorskip("parselmouth")
    soundfile.write(path := tmp_path / "a.mp3", np.tile(chirp(rate, 2), (channels, 1)).T, rate)
    with av.open(str(path)) as file:
        cut = [packet.pos for packet in file.demux()][20]
    path.write_bytes(path.read_bytes()[cut:])
    assert onset(read(path), parselmouth.Sound(str(path)).values[0, 4000:12000]) == 4000


@pytest.mark.parametrize(
    ("rate", "header", "delay"), [(44100, "lame", 1632), (16000, "lame after a large tag", 1056), (44100, "none", 480)]
)
def test_an_mp3_starts_as_late_as_in_praat(tmp_path, rate, header, delay):
    """LAME delays the sound by 1105 samples and its header takes a frame. Praat drops 625 samples."""
    compress(path := tmp_path / "a.mp3", "mp3", "mp3", rate, **MP3_HEADERS[header])
    assert onset(read(path), chirp(rate)) == delay


@pytest.mark.parametrize(("codec", "container"), [("aac", "mp4"), ("aac", "mov"), ("libopus", "webm")])
def test_sound_that_starts_late_keeps_the_containers_times(tmp_path, codec, container):
    compress(path := tmp_path / "a", codec, container, 48000, late=lambda time: 0.5)
    assert onset(read(path), chirp(48000)[4800:-4800]) / 48000 == pytest.approx(0.6, abs=0.002)
    assert not read_header(path).truncated


def test_the_time_of_a_broadcast_is_not_a_late_start(tmp_path):
    compress(path := tmp_path / "a.webm", "libopus", "webm", 48000, late=lambda time: 20_000)
    assert duration(path) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(("stamped", "filled"), [(0.7, 0.7), (0.02, 0.02), (0.008, 0)])
def test_a_gap_is_silence_but_jitter_is_not(tmp_path, stamped, filled):
    compress(path := tmp_path / "a.webm", "libopus", "webm", 48000, late=lambda time: stamped * (time > 0.5))
    samples, whole = read(path), chirp(48000)
    assert onset(samples, whole[4800:19200]) == 4800
    assert onset(samples, whole[28800:43200]) / 48000 == pytest.approx(0.6 + filled, abs=0.002)


def test_a_flac_written_to_a_pipe_is_read_whole(tmp_path):
    soundfile.write(path := tmp_path / "a.flac", chirp(), 16000)
    data = bytearray(path.read_bytes())
    data[22:42] = bytes(20)  # the count of samples and their checksum, which only the end can tell
    path.write_bytes(data)
    assert read_header(path) == (16000, 1, 1.0, False)
    np.testing.assert_allclose(read(path, start=0.5), chirp()[8000:], atol=1e-4)


@pytest.mark.parametrize(("format", "subtype"), [("WAV", "GSM610"), ("AIFF", "GSM610"), ("W64", "GSM610")])
def test_spans_of_a_codec_without_seeking(tmp_path, format, subtype):
    soundfile.write(path := tmp_path / "a.wav", chirp(8000), 8000, subtype, format=format)
    expected = soundfile.read(path, frames=8000)[0]
    np.testing.assert_allclose(read(path, start=0.5, end=1), expected[4000:], atol=2e-3)


@pytest.mark.parametrize("between", [b"", b"TAG" + bytes(125)])
@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_a_chained_ogg_is_read_whole(tmp_path, subtype, between):
    noise = np.random.default_rng(0).normal(0, 0.02, (48000, 2))  # fills more than one page, as any recording does
    soundfile.write(tmp_path / "1.ogg", chirp(48000) + noise[:, 0], 48000, subtype)
    soundfile.write(tmp_path / "2.ogg", chirp()[:, None] + noise[:16000], 16000, subtype)
    links = [(tmp_path / name).read_bytes() for name in ("1.ogg", "1.ogg", "2.ogg")]
    (path := tmp_path / "a.ogg").write_bytes(between.join(links))
    assert read_header(path) == (48000, 1, pytest.approx(3, abs=0.001), False)
    for second in range(3):
        found = read(path, 16000, start=second, end=second + 1)
        assert np.corrcoef(found[:15000], chirp()[:15000])[0, 1] > 0.98


def test_mp3s_of_two_rates_joined_into_one(tmp_path):
    for rate in (44100, 32000):
        compress(tmp_path / f"{rate}.mp3", "mp3", "mp3", rate)
    (tmp_path / "a.mp3").write_bytes(b"".join(path.read_bytes() for path in sorted(tmp_path.iterdir())))
    assert duration(tmp_path / "a.mp3") == pytest.approx(2, abs=0.2)


def test_an_mp3_with_a_damaged_end_is_read(tmp_path):
    compress(path := tmp_path / "a.mp3", "mp3", "mp3")
    whole = read(path)
    path.write_bytes(path.read_bytes() + b"APETAGEX" + bytes(range(256)) * 4)
    np.testing.assert_array_equal(read(path)[:44100], whole[:44100])


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 96000])
def test_resampling_gives_the_same_sound(make, rate, monkeypatch):
    monkeypatch.setattr("tractwise.formats.audio._FRAMES_AT_A_TIME", 3000)
    found = read(make({"a.wav": chirp(rate)}, rate) / "a.wav", 16000)
    assert len(found) == 16000
    np.testing.assert_allclose(found[400:-400], chirp()[400:-400], atol=2e-3)


def test_channels(make):
    first, second = chirp(), chirp()[::-1] / 2
    path = make({"a.wav": np.c_[first, second]}) / "a.wav"
    for channel, expected in [(0, first), (1, second), (None, (first + second) / 2)]:
        np.testing.assert_allclose(read(path, channel=channel), expected, atol=1e-4)


@pytest.mark.parametrize("gains", [(1, -1), (0.5, -1), (1, 1), (1, -1, -0.5), (0, 1, -1)])
def test_channels_of_opposite_polarity_add_up(make, gains):
    noise = np.random.default_rng(0).normal(0, 0.01, (16000, len(gains)))
    mixed = read(make({"a.wav": np.outer(chirp(), gains) + noise + 0.1}) / "a.wav")
    gain = mixed @ chirp() / (chirp() @ chirp())
    assert abs(gain) == pytest.approx(np.abs(gains).mean(), abs=0.01)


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


@pytest.mark.parametrize("format", ["WAV", "RF64", "W64", "AIFF", "AU", "NIST", "FLAC", "OGG", "MP3"])
def test_audio_that_is_cut_short_is_listed_and_its_transcript_is_doubted(make, tmp_path, format):
    make({"good.wav": 1, "good.txt": "yes", "cut.txt": "one two three"})
    soundfile.write(path := tmp_path / "cut.wav", chirp(seconds=9), 16000, format=format)
    os.truncate(path, path.stat().st_size // 2)
    corpus = read_corpus(tmp_path)
    assert [u.id for u in corpus.utterances if not u.flags] == ["good"]
    assert {p.recording for p in corpus.problems} == {"cut"} and "cut short" in corpus.problems[0].detail


@pytest.mark.parametrize(
    ("codec", "container", "options"),
    [("mp3", "mp3", MP3_HEADERS["lame after a large tag"]), ("aac", "mp4", {"movflags": "faststart"})],
)
def test_compressed_audio_that_is_cut_short_says_so(tmp_path, codec, container, options):
    compress(path := tmp_path / "a", codec, container, seconds=9, **options)
    assert not read_header(path).truncated
    os.truncate(path, path.stat().st_size * 2 // 3)
    assert read_header(path).truncated


def test_a_wav_that_lost_only_its_tags_is_whole(make):
    path = make({"a.wav": chirp()}) / "a.wav"
    data = path.read_bytes()
    path.write_bytes(data[:4] + (len(data) + 50_000).to_bytes(4, "little") + data[8:])
    assert read_header(path) == (16000, 1, 1.0, False)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_listed_and_never_opened(make):
    folder = make({"good.wav": 1})
    os.mkfifo(folder / "a.wav")
    assert [problem[:2] for problem in read_corpus(folder).problems] == [("a", "unreadable audio")]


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
    monkeypatch.setattr("tractwise.formats.audio_limits.MAX_HOURS", 1 / 3600)
    with pytest.raises(TractwiseError, match="longer than the limit"):
        duration(make({"b.wav": 2}) / "b.wav")
