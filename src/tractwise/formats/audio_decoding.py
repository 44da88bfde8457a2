"""Compressed audio to an uncompressed copy, by FFmpeg, so that any span of it can be read exactly.

Time zero is where the programs that people annotate with put it: Praat's for an MP3, and the picture's for a video.
"""

import io
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
import numpy as np
from av.container import InputContainer

from tractwise.errors import NoRoomError
from tractwise.formats.audio_headers import (
    count_incomplete_mp3_frames,
    is_truncated,
    is_unfinished_wav,
    mp3_info,
    ogg_links,
    read_at,
)
from tractwise.formats.audio_limits import check_limits, not_audio

# FFmpeg gets an open file and this list of formats, so that a playlist under an audio name can open nothing else.
_FORMATS = "mp3,mov,aac,asf,matroska,amr,flac,wav,w64,aiff,au,caf,ogg"

# Praat decodes every frame of an MP3, even one that holds only the encoder's information, and then drops this many
# samples (529 + 96 in its external/mp3/mp3.cpp). It ignores the delay that the encoder declares.
_PRAAT_MP3_DELAY = 625
_MP3_RESERVOIR_FRAMES = 32  # at the lowest bit rates, a frame's data begins up to about 20 frames earlier
_SHORTEST_GAP_S = 0.015  # a lost packet lasts 20 ms or more, and what is less is the jitter of time stamps
_SHORTEST_LATE_START_S = 0.002  # Matroska rounds its time stamps to 1 ms
_LATEST_START_S = 600  # a file in which no track starts before this is stamped with the time of a broadcast
_SHORTEST_LOSS_S = 0.5  # an encoder's padding makes a sound track differ from its declared length by less
_FRAMES_AT_A_TIME = 2**16
_BYTES_PER_SAMPLE = 4


class DecodedCopy:
    """Raw float32 samples in a file without a name, which goes when nothing refers to it, however the process ends.

    Attributes:
        frames: the length so far, in samples of each channel. It is negative while a start remains to be dropped.
        truncated: whether the source was meant to hold more.
        lock: held by whoever is reading `file`.
    """

    def __init__(self, path: Path, rate: int, layout: av.AudioLayout) -> None:
        self.path = path
        self.rate = rate
        self.channels = layout.nb_channels
        self.frames = 0
        self.truncated = False
        self.lock = threading.Lock()
        self._layout = layout
        with self._needing_room():
            self.file = tempfile.TemporaryFile()  # noqa: SIM115

    def append(self, frames: Iterable[av.AudioFrame]) -> None:
        """Add frames that share a rate and a layout of channels, converted to those of the copy."""
        resampler = av.AudioResampler("flt", self._layout, self.rate, frame_size=_FRAMES_AT_A_TIME)
        for frame in chain(frames, [None]):  # None asks for what the resampler still holds
            for block in resampler.resample(frame):
                self._write(block.to_ndarray().reshape(-1, self.channels))

    def _write(self, samples: np.ndarray) -> None:
        """Write `[frame, channel]` at the end. What was skipped on the way there reads as silence."""
        check_limits(self.path, self.rate, self.frames + len(samples))
        before_zero = max(-self.frames, 0)
        with self._needing_room():
            self.file.seek(max(self.frames, 0) * self.channels * _BYTES_PER_SAMPLE)
            self.file.write(samples[before_zero:].tobytes())
            self.file.flush()
        self.frames += len(samples)

    @contextmanager
    def _needing_room(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            folder = tempfile.tempdir or "the folder for temporary files"
            raise NoRoomError(
                f"There is no room in {folder} for a decoded copy of {self.path} ({error.strerror}). "
                "Free some space there, or set TMPDIR to a folder on a larger disk."
            ) from error


class _Run(NamedTuple):
    """What consecutive frames share while there is no gap between them, and their format does not change."""

    gap_end_s: float  # where the last gap ended, or 0 if there has been none
    rate: int
    layout: str


def decode(path: Path, source: BinaryIO) -> DecodedCopy:
    """Decode the first sound track of the open file `source`, which `path` names in messages."""
    links = ogg_links(source)
    if links and len(links.ranges) > 1:  # FFmpeg cannot follow a chain whose links differ in rate or channels
        parts: Iterator[BinaryIO] = (io.BytesIO(read_at(source, link.start, len(link))) for link in links.ranges)
    else:
        parts = iter([source])
    options = {"format_whitelist": _FORMATS, "ignore_length": "1" if is_unfinished_wav(source) else "0"}

    copy = None
    try:
        for part in parts:
            part.seek(0)
            with av.open(part, "r", options=options) as container:
                copy = copy or _empty_copy(path, container)
                _append_track(container, part, copy)
    except av.FFmpegError as error:
        raise not_audio(path, error.strerror or "its format is unknown") from error
    if copy is None or copy.frames <= 0:
        raise not_audio(path, "it holds no sound")
    copy.truncated |= links.truncated if links else is_truncated(source)
    return copy


def _empty_copy(path: Path, container: InputContainer) -> DecodedCopy:
    tracks = container.streams.audio
    if not tracks or tracks[0].codec_context is None:
        raise not_audio(path, "it has no sound track")
    codec = tracks[0].codec_context
    check_limits(path, codec.sample_rate, codec.sample_rate * (container.duration or 0) // av.time_base)
    return DecodedCopy(path, codec.sample_rate, codec.layout)


def _append_track(container: InputContainer, source: BinaryIO, copy: DecodedCopy) -> None:
    """Decode the first sound track, with each stretch of sound at the time that its format gives it."""
    track = container.streams.audio[0]
    packets: Iterator[av.Packet] = container.demux(track)
    format_name = container.format.name.partition(",")[0]
    if format_name == "mp3":
        track.codec_context.options = {"flags2": "+skip_manual"}  # keep the encoder's delay and padding
        first_packets = list(islice(packets, _MP3_RESERVOIR_FRAMES))
        _start_as_praat_does(copy, source, first_packets)
        packets = chain(first_packets, packets)

    origin_s = _origin_s(container) if format_name in ("mov", "matroska") else None
    for run, members in groupby(_in_runs(_frames(packets), origin_s), key=itemgetter(0)):
        if run.gap_end_s:
            copy.frames = max(copy.frames, round(run.gap_end_s * copy.rate))
        copy.append(frame for _, frame in members)

    if format_name == "mov" and track.duration and track.time_base:
        copy.truncated = float(track.duration * track.time_base) > copy.frames / copy.rate + _SHORTEST_LOSS_S


def _start_as_praat_does(copy: DecodedCopy, source: BinaryIO, first_packets: list[av.Packet]) -> None:
    """Move an MP3's start to where Praat has it. The packets are its first frames of sound."""
    position = source.tell()
    info = mp3_info(source, first_packets[0].pos or 0)
    source.seek(position)  # FFmpeg reads on from here
    samples_per_frame = 1152 if copy.rate >= 32_000 else 576  # MPEG-1, or the low rates of MPEG-2
    frames_added = 1 if info.has_info_frame else 0  # FFmpeg passes over this one, and Praat plays it as silence
    frames_lost = count_incomplete_mp3_frames(map(bytes, first_packets))  # and the reverse
    copy.frames = (frames_added - frames_lost) * samples_per_frame - _PRAAT_MP3_DELAY
    copy.truncated = info.truncated


def _origin_s(container: InputContainer) -> float:
    """The time stamp that counts as zero."""
    start_s = (container.start_time or 0) / av.time_base
    return start_s if start_s > _LATEST_START_S else 0.0


def _frames(packets: Iterable[av.Packet]) -> Iterator[av.AudioFrame]:
    """Decode packets. Like any player, go on past a damaged one: MP3 files often end in one."""
    for packet in packets:
        with suppress(av.InvalidDataError):
            yield from (frame for frame in packet.decode() if isinstance(frame, av.AudioFrame))


def _in_runs(frames: Iterable[av.AudioFrame], origin_s: float | None) -> Iterator[tuple[_Run, av.AudioFrame]]:
    """Pair each frame with its run. Gaps are found from the time stamps, unless `origin_s` is None.

    Files that were joined can change from mono to stereo, or to another rate, on the way.
    """
    gap_end_s = 0.0
    end_s = 0.0
    for frame in frames:
        if origin_s is not None and frame.time is not None:
            start_s = frame.time - origin_s
            shortest_gap_s = _SHORTEST_GAP_S if end_s else _SHORTEST_LATE_START_S
            if start_s - end_s > shortest_gap_s:
                gap_end_s = end_s = start_s
        end_s += frame.samples / frame.sample_rate
        yield _Run(gap_end_s, frame.sample_rate, frame.layout.name), frame
