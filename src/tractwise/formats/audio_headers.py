"""The few facts about an audio file that the decoders do not tell.

They are how long the file was meant to be, where the links of an Ogg chain lie, and how an MP3 begins.
"""

import os
import re
import struct
from collections.abc import Iterable
from typing import BinaryIO, Literal, NamedTuple

_STREAMED_BYTES = 0x7F000000  # a program that writes to a pipe knows no size, and declares 2 or 4 GiB instead
_SLACK_BYTES = 1024  # some writers' counts are a little off
_ROOM_FOR_TAGS = 0.1  # the share of a WAV file that may follow its declared end without being sound
_TAG_BYTES = 4096  # the same for a short file

# The containers made of chunks, by their first four bytes: the byte order, and the chunk that holds the samples.
_CHUNKED: dict[bytes, tuple[Literal["little", "big"], bytes]] = {
    b"RIFF": ("little", b"data"),
    b"RIFX": ("big", b"data"),
    b"FORM": ("big", b"SSND"),
}
_OGG_PAGE = struct.Struct("<4sxB20xB")  # RFC 3533: "OggS", the flags, and the number of segments
_LONGEST_OGG_PAGE = 65_307  # bytes
_OGG_FIRST_PAGE = 0x02  # the flag of a page that begins a stream

_LONGEST_MP3_FRAME = 1441  # bytes
# By whether the frame is MPEG-1, and whether it is mono.
_MP3_SIDE_INFORMATION_BYTES = {(True, True): 17, (True, False): 32, (False, True): 9, (False, False): 17}
# An MP3 frame's header, side information that is all zeros, and a tag. Xing's may go on to count frames and bytes.
_MP3_INFO_FRAME = re.compile(
    rb"\xff[\xe0-\xff].{2,4}\0{7,32}(?:VBRI|(?:Xing|Info)(?:\0\0\0[\x03\x07\x0b\x0f].{4}(?P<bytes>.{4}))?)", re.DOTALL
)


class OggLinks(NamedTuple):
    """The complete Ogg files that were joined to make one, as ranges of bytes, and whether the last is cut short."""

    ranges: list[range]
    truncated: bool


class Mp3Info(NamedTuple):
    """What the encoder put before the sound of an MP3."""

    has_info_frame: bool
    truncated: bool


def is_truncated(file: BinaryIO) -> bool:
    """Whether an uncompressed file (WAV, RF64, W64, AIFF, AU or SPHERE) ends before its header says."""
    return _declared_size(file) > _size(file) + _SLACK_BYTES


def is_unfinished_wav(file: BinaryIO) -> bool:
    """Whether a WAV file holds much more than its header says, as when the recorder lost power."""
    start = read_at(file, 0, 8)
    declared_size = int.from_bytes(start[4:], "little")
    return start.startswith(b"RIFF") and _size(file) > (1 + _ROOM_FOR_TAGS) * declared_size + _TAG_BYTES


def ogg_links(file: BinaryIO) -> OggLinks | None:
    """Walk the pages of an Ogg file. Return None for any other file."""
    if read_at(file, 0, 4) != b"OggS":
        return None
    size = _size(file)
    starts = [0]
    position = 0
    previous_began_a_stream = True  # streams that play together have their first pages together
    while position + _OGG_PAGE.size <= size:
        magic, flags, segment_count = _OGG_PAGE.unpack(read_at(file, position, _OGG_PAGE.size))
        if magic != b"OggS":  # a tag between two links, or damage
            distance = read_at(file, position, _LONGEST_OGG_PAGE).find(b"OggS")
            if distance < 0:
                break
            position += distance
            continue
        begins_a_stream = bool(flags & _OGG_FIRST_PAGE)
        if begins_a_stream and not previous_began_a_stream:
            starts.append(position)
        previous_began_a_stream = begins_a_stream
        position += _OGG_PAGE.size + segment_count + sum(file.read(segment_count))
    ends = [*starts[1:], size]
    return OggLinks([range(start, end) for start, end in zip(starts, ends, strict=True)], truncated=position > size)


def mp3_info(file: BinaryIO, first_sound: int) -> Mp3Info:
    """Look for a Xing, LAME or VBRI frame just before the byte `first_sound`, where the first frame of sound lies."""
    start = max(first_sound - _LONGEST_MP3_FRAME, 0)
    frame = _MP3_INFO_FRAME.search(read_at(file, start, first_sound - start))
    if frame is None:
        return Mp3Info(has_info_frame=False, truncated=False)
    declared_size = int.from_bytes(frame["bytes"] or b"", "big")
    return Mp3Info(has_info_frame=True, truncated=declared_size > _size(file) + _TAG_BYTES)


def count_incomplete_mp3_frames(frames: Iterable[bytes]) -> int:
    """How many of an MP3's first frames lack some of their data, because the file was cut from a longer one.

    The data of a Layer III frame may begin in the frames before it, the "bit reservoir" (ISO 11172-3, 2.4.2.7).
    """
    count = 0
    reservoir = 0
    for frame in frames:
        if len(frame) < 8 or frame[1] & 0x06 != 0x02:  # not Layer III
            break
        is_mpeg1 = bool(frame[1] & 0x08)
        is_mono = frame[3] >> 6 == 3
        header_bytes = 4 if frame[1] & 0x01 else 6  # without and with a checksum
        overhead = header_bytes + _MP3_SIDE_INFORMATION_BYTES[is_mpeg1, is_mono]
        main_data_begin = int.from_bytes(frame[header_bytes : header_bytes + 2], "big") >> (7 if is_mpeg1 else 8)
        if main_data_begin <= reservoir:
            break
        count += 1
        reservoir += len(frame) - overhead
    return count


def read_at(file: BinaryIO, position: int, count: int) -> bytes:
    """Up to `count` bytes from `position` on."""
    file.seek(position)
    return file.read(count)


def _size(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size


def _declared_size(file: BinaryIO) -> int:
    """The byte at which the header says that the samples end, or 0 if it does not say."""
    start = read_at(file, 0, 1024)
    magic = start[:4]
    if magic == b"RF64":
        return int.from_bytes(start[20:28], "little")
    if magic == b"riff":  # W64
        size = int.from_bytes(start[16:24], "little", signed=True)
        return size if size < 2**62 else 0  # written to a pipe
    if magic == b"NIST":
        return _sphere_size(start)
    if magic == b".snd":
        end = int.from_bytes(start[4:8], "big") + int.from_bytes(start[8:12], "big")
    else:
        end = _end_of_chunk(file, *_CHUNKED[magic]) if magic in _CHUNKED else 0
    return end if end < _STREAMED_BYTES else 0


def _end_of_chunk(file: BinaryIO, byte_order: Literal["little", "big"], name: bytes) -> int:
    """Where the chunk of this name is declared to end, or 0 if there is none."""
    position = 12
    while True:
        chunk = read_at(file, position, 8)
        if len(chunk) < 8 or not any(chunk):
            return 0
        size = int.from_bytes(chunk[4:], byte_order)
        if chunk[:4] == name:
            return position + 8 + size
        position += 8 + size + size % 2


def _sphere_size(header: bytes) -> int:
    """The least size that a SPHERE header allows. Some writers count the samples of one channel, and some of all."""
    fields = dict(re.findall(rb"(sample_count|sample_n_bytes) -\w+ (\d+)", header))
    return len(header) + int(fields.get(b"sample_count", 0)) * int(fields.get(b"sample_n_bytes", 1))
