"""Audio files to samples. libsndfile reads spans in place; what it cannot read or seek in, FFmpeg decodes once."""

import os
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import soundfile
import soxr

from tractwise.corpus.records import Utterance
from tractwise.errors import TractwiseError
from tractwise.parallel import from_caller
from tractwise.problem_kinds import ProblemKind

AUDIO_SUFFIXES = {".wav", ".flac", ".ogg", ".oga", ".opus", ".sph", ".nist", ".wv1", ".aif", ".aiff", ".aifc", ".au"}
AUDIO_SUFFIXES |= {".caf", ".w64", ".rf64", ".bwf", ".mp3", ".m4a", ".mp4", ".aac", ".wma", ".webm", ".mov", ".mkv"}
AUDIO_SUFFIXES |= {".amr", ".3gp"}
MAX_HOURS = 24
RATES = range(4000, 768_001)
_BLOCK = 2**20  # samples decoded at a time
_LIBSNDFILE = (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"OggS", b"NIST", b"FORM", b".snd", b"caff")


class Header(NamedTuple):
    """What a file holds. `truncated` says that it was meant to hold more."""

    rate: int
    channels: int
    duration: float
    truncated: bool = False


class _Copy(NamedTuple):
    """Decoded samples in a file without a name, which goes when nothing refers to it, however the process ends."""

    file: IO[bytes]
    header: Header
    lock: threading.Lock


def read_audio(utterance: Utterance, rate: int | None = None) -> tuple[np.ndarray, int]:
    """The utterance's span as mono float32 in [-1, 1], resampled to `rate` if given, and the file's own rate."""
    path, channel = utterance.path, utterance.channel
    with _open(path) as file:
        if channel is not None and channel >= file.channels:
            raise TractwiseError(f"{path} has no channel {channel + 1}. Check --channels.", ProblemKind.NO_SUCH_CHANNEL)
        own = file.samplerate
        first = min(max(round(utterance.start * own), 0), file.frames)
        last = file.frames if utterance.end is None else min(round(utterance.end * own), file.frames)
        if first:
            file.seek(first)
        ratio = (rate or own) / own
        stream = soxr.ResampleStream(own, rate, 1) if ratio != 1 else None
        samples, filled = np.empty(int(max(last - first, 0) * ratio) + 2, np.float32), 0
        for position in range(first, last, _BLOCK):
            block = file.read(min(_BLOCK, last - position), "float32", always_2d=True)
            mono = block.mean(axis=1) if channel is None and file.channels > 1 else block[:, channel or 0]
            if not np.isfinite(mono).all():
                raise TractwiseError(
                    f"{path} holds samples that are not numbers. Export it again.", ProblemKind.UNREADABLE_AUDIO
                )
            if stream:
                mono = stream.resample_chunk(np.ascontiguousarray(mono), last=position + _BLOCK >= last)
            samples[filled : filled + len(mono)] = mono
            filled += len(mono)
    return samples[:filled], own


def resample(samples: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    """Float32 samples at `new_rate`."""
    samples = np.ascontiguousarray(samples, np.float32)
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)


def duration(path: str | Path) -> float:
    """The length of a recording in seconds."""
    return read_header(path).duration


def read_header(path: str | Path) -> Header:
    """A recording's rate, channels and length. For MP3 and M4A the length is that of the decoded samples."""
    with _errors(Path(path)):
        return _header(*_version(Path(path)))


def _version(path: Path) -> tuple[Path, tuple[int, ...]]:
    """The key under which facts about a file are cached. It changes when the file does."""
    status = from_caller(path).stat()
    return path, (status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=2**14)
def _header(path: Path, version: tuple[int, ...]) -> Header:
    start = _start(path)
    if not _in_place(path):
        mp3 = re.search(rb"(?s)(?:Xing|Info)\0\0\0[\x03\x07\x0f].{4}(.{4})", start)  # the encoder's count of bytes
        return _decoded(path, version).header._replace(
            truncated=bool(mp3 and int.from_bytes(mp3[1]) > version[0] + 4096)
        )
    with _open(path) as file:
        if file.format == "FLAC" and file.frames:
            file.seek(file.frames - 1)  # fails if the end is missing
        return Header(file.samplerate, file.channels, file.frames / file.samplerate, _is_cut(file, start))


def _is_cut(file: soundfile.SoundFile, start: bytes) -> bool:
    if sizes := re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", file.extra_info):
        return int(sizes[2]) + 1024 < int(sizes[1]) < 0x7FFF0000  # a program that streams writes 2 or 4 GiB there
    if sphere := re.match(rb"(?s)NIST.*?sample_count -i (\d+)", start):
        return file.frames * file.channels + 512 < int(sphere[1])
    return "lacks an end-of-stream bit" in file.extra_info and "Junk after the last page" in file.extra_info


def _in_place(path: Path) -> bool:
    """Whether libsndfile reads all of it. A recorder that loses power leaves a WAV header that counts too few bytes."""
    start, size = _start(path), from_caller(path).stat().st_size
    unfinished = start.startswith(b"RIFF") and size > 1.1 * int.from_bytes(start[4:8], "little") + 4096
    return start.startswith(_LIBSNDFILE) and not unfinished


def _start(path: Path) -> bytes:
    with from_caller(path).open("rb") as file:
        if not (start := file.read(4096)):
            raise TractwiseError(f"{path} is empty, not audio. Copy or export it again.", ProblemKind.UNREADABLE_AUDIO)
        return start


@contextmanager
def _open(path: Path) -> Iterator[soundfile.SoundFile]:
    with _errors(path):
        if _in_place(path):
            with soundfile.SoundFile(str(from_caller(path)) if os.name == "nt" else bytes(from_caller(path))) as file:
                _check_limits(path, file.samplerate, file.frames)
                yield file
        else:
            copy = _decoded(*_version(path))
            with copy.lock:
                copy.file.seek(0)
                with soundfile.SoundFile(copy.file, "r", *copy.header[:2], "FLOAT", format="RAW") as file:
                    yield file


@contextmanager
def _errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TractwiseError(f"Cannot read {path}: {error.strerror}.", ProblemKind.UNREADABLE_AUDIO) from error
    except soundfile.LibsndfileError as error:
        raise _unreadable(path, error.error_string) from error


@lru_cache(maxsize=8)
def _decoded(path: Path, version: tuple[int, ...]) -> _Copy:
    """An uncompressed copy, in which spans can be read exactly."""
    import av

    copy, frames = tempfile.TemporaryFile(), 0  # noqa: SIM115
    # A file object and a list of formats, so that a playlist under an audio name opens nothing else.
    formats = {"format_whitelist": "mp3,mov,aac,asf,matroska,amr,flac,wav", "ignore_length": "1"}
    try:
        with from_caller(path).open("rb") as source, av.open(source, "r", options=formats) as file:
            codec = file.streams.audio[0].codec_context
            rate, layout = codec.sample_rate, codec.layout
            _check_limits(path, rate, rate * (file.duration or 0) // av.time_base)
            # Joined files can change from mono to stereo, or to another rate, on the way.
            for _, part in groupby(_frames(file), lambda frame: (frame.sample_rate, frame.layout.name)):
                to_float = av.AudioResampler("flt", layout, rate, frame_size=2**16)
                for block in chain.from_iterable(map(to_float.resample, chain(part, [None]))):
                    copy.write(block.to_ndarray().tobytes())
                    frames += block.samples
    except (av.FFmpegError, IndexError) as error:
        raise _unreadable(path, getattr(error, "strerror", "it has no sound track")) from error
    return _Copy(copy, Header(rate, layout.nb_channels, frames / rate), threading.Lock())


def _frames(file: Any) -> Iterator[Any]:
    """Like any player, go on past a damaged packet: MP3 files often end in one."""
    import av

    for packet in file.demux(audio=0):
        with suppress(av.InvalidDataError):
            yield from packet.decode()


def _check_limits(path: Path, rate: int, frames: int) -> None:
    if rate not in RATES:
        raise TractwiseError(
            f"{path} is sampled at {rate} Hz, outside the limits of 4 to 768 kHz.", ProblemKind.UNREADABLE_AUDIO
        )
    if frames > MAX_HOURS * 3600 * rate:
        raise TractwiseError(
            f"{path} is cut short, or longer than the limit of {MAX_HOURS} hours.", ProblemKind.UNREADABLE_AUDIO
        )


def _unreadable(path: Path, reason: str) -> TractwiseError:
    if b"embedded-shorten" in _start(path):
        return TractwiseError(
            f"{path} is SPHERE with shorten compression. Convert it with `sph2pipe -f wav`.",
            ProblemKind.UNREADABLE_AUDIO,
        )
    return TractwiseError(
        f"{path} is not audio, or is damaged or cut short ({reason.rstrip('.')}). Copy or export it again.",
        ProblemKind.UNREADABLE_AUDIO,
    )
