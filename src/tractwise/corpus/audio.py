"""Audio files to samples. libsndfile reads spans in place; what it cannot read or seek in, FFmpeg decodes once."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from tractwise.corpus.records import Utterance
from tractwise.errors import TractwiseError

_FFMPEG = {".mp3", ".m4a", ".mp4", ".aac", ".wma", ".webm", ".mov", ".mkv", ".amr", ".3gp"}
AUDIO_SUFFIXES = _FFMPEG | {".wav", ".flac", ".ogg", ".oga", ".opus", ".sph", ".nist", ".wv1", ".aif", ".aiff"}
AUDIO_SUFFIXES |= {".aifc", ".au", ".caf", ".w64", ".rf64", ".bwf"}
MAX_HOURS = 24
RATES = range(4000, 768_001)
_BLOCK = 2**20  # samples decoded at a time


class Header(NamedTuple):
    """What a file holds. `truncated` says that it was meant to hold more."""

    rate: int
    channels: int
    duration: float
    truncated: bool = False


def read_audio(utterance: Utterance, rate: int | None = None) -> tuple[np.ndarray, int]:
    """The utterance's span as mono float32 in [-1, 1], resampled to `rate` if given, and the file's own rate."""
    path, channel = utterance.path, utterance.channel
    with _open(path) as file:
        if channel is not None and channel >= file.channels:
            raise TractwiseError(f"{path} has no channel {channel + 1}. Check --channels.", "no such channel")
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
                raise TractwiseError(f"{path} holds samples that are not numbers. Export it again.", "unreadable audio")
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
    with _open(Path(path)) as file:
        # A recorder that streams leaves a size near 2 or 4 GiB in the header; any other excess is lost sound.
        sizes = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", file.extra_info)
        truncated = bool(sizes and int(sizes[2]) + 1024 < int(sizes[1]) < 0x7FFF0000)
        return Header(file.samplerate, file.channels, file.frames / file.samplerate, truncated)


@contextmanager
def _open(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        status = path.stat()
        copy = _decoded(path, status.st_mtime_ns, status.st_size) if path.suffix.lower() in _FFMPEG else None
        with soundfile.SoundFile(Path(copy.name, "copy") if copy else path) as file:
            _check_limits(path, file.samplerate, file.frames)
            yield file
    except OSError as error:
        raise TractwiseError(f"Cannot read {path}: {error.strerror}.", "unreadable audio") from error
    except soundfile.LibsndfileError as error:
        raise _unreadable(path, error.error_string) from error


@lru_cache(maxsize=8)
def _decoded(path: Path, *version: int) -> tempfile.TemporaryDirectory:
    """A folder with an uncompressed copy, in which spans can be read exactly. It goes when nothing refers to it."""
    import av

    folder = tempfile.TemporaryDirectory(prefix="tractwise-")
    try:
        # A file object and a list of formats, so that a playlist under an audio name opens nothing else.
        with (
            path.open("rb") as source,
            av.open(source, options={"format_whitelist": "mp3,mov,aac,asf,matroska,amr,wav,ogg,flac"}) as container,
        ):
            codec = container.streams.audio[0].codec_context
            rate, channels = codec.sample_rate, codec.layout.nb_channels
            _check_limits(path, rate, rate * (container.duration or 0) // av.time_base)
            to_float = av.AudioResampler("flt", codec.layout, rate, frame_size=2**16)
            with soundfile.SoundFile(Path(folder.name, "copy"), "w", rate, channels, "FLOAT", format="W64") as copy:
                for frame in chain(container.decode(audio=0), [None]):
                    for block in to_float.resample(frame):
                        copy.write(block.to_ndarray().reshape(-1, channels))
    except (av.FFmpegError, IndexError) as error:
        raise _unreadable(path, getattr(error, "strerror", "it has no sound track")) from error
    return folder


def _check_limits(path: Path, rate: int, frames: int) -> None:
    if rate not in RATES:
        raise TractwiseError(f"{path} is sampled at {rate} Hz, outside the limits of 4 to 768 kHz.", "unreadable audio")
    if frames > MAX_HOURS * 3600 * rate:
        raise TractwiseError(f"{path} is cut short, or longer than the limit of {MAX_HOURS} hours.", "unreadable audio")


def _unreadable(path: Path, reason: str) -> TractwiseError:
    with path.open("rb") as file:
        if b"embedded-shorten" in file.read(1024):
            return TractwiseError(
                f"{path} is SPHERE with shorten compression. Convert it with `sph2pipe -f wav`.", "unreadable audio"
            )
    return TractwiseError(
        f"{path} is not audio, or is damaged or cut short ({reason.rstrip('.')}). Copy or export it again.",
        "unreadable audio",
    )
