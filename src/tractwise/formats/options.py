"""How to read a corpus: the choices that its files leave open."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from tractwise.corpus.records import is_silence
from tractwise.corpus.text import nfc
from tractwise.errors import TractwiseError

SPEAKER_RULES = ("folder", "top", "file", "prefix", "tier", "one")

_defaults: ContextVar[dict[str, Any] | None] = ContextVar("defaults", default=None)


@dataclass(frozen=True)
class Options:
    """The keywords of `read_corpus`, checked. Channels count from 0 here, and the key "" stands for everybody."""

    tiers: tuple[str, ...]
    phone_tiers: tuple[str, ...]
    word_tiers: tuple[str, ...]
    channels: dict[str, int]
    speakers: str | None
    silence: tuple[str, ...]

    @classmethod
    def parse(cls, **given: Any) -> "Options":
        """Check the keywords. Those that are None come from an enclosing `reading` block."""
        given = (_defaults.get() or {}) | {name: value for name, value in given.items() if value is not None}
        speakers = None if given.get("speakers") is None else str(given["speakers"])
        if speakers is not None and speakers not in SPEAKER_RULES and not (speakers.isdecimal() and int(speakers)):
            raise TractwiseError(
                f"--speakers is {speakers!r}. Give a number of letters, or {', '.join(SPEAKER_RULES)}."
            )
        lists = {name: _names(given.get(name)) for name in ("tiers", "phone_tiers", "word_tiers", "silence")}
        return cls(channels=_channels(given.get("channels")), speakers=speakers, **lists)

    def speaker_in(self, recording: str) -> str | None:
        """The speaker that the `speakers` rule finds in a recording's id, if it is a rule that looks there."""
        name = recording.rpartition("/")[2]
        if self.speakers and self.speakers.isdecimal():
            return name[: int(self.speakers)]
        prefix, top = re.split(r"(?<=.)[-_ ]", name)[0], recording.partition("/")[0]
        return {"one": "speaker", "file": recording, "prefix": prefix, "top": top}.get(self.speakers or "")

    def is_silence(self, label: str) -> bool:
        """Whether a label is a pause."""
        return is_silence(label) or label.strip() in self.silence


@contextmanager
def reading(**options: Any) -> Iterator[None]:
    """Make these keywords the defaults of every `read_corpus` in the block, as the command line does."""
    token = _defaults.set(options)
    try:
        Options.parse()
        yield
    finally:
        _defaults.reset(token)


def _names(value: str | int | Sequence[str | int] | None) -> tuple[str, ...]:
    items = str(value).split(",") if isinstance(value, str | int) else value or ()
    return tuple(nfc(str(item).strip()) for item in items)


def _channels(value: str | int | Mapping[str, int] | None) -> dict[str, int]:
    pairs = value.items() if isinstance(value, Mapping) else [item.rpartition("=")[::2] for item in _names(value)]
    channels = {}
    for speaker, channel in pairs:
        number = {"left": "1", "right": "2"}.get(str(channel).strip().lower(), str(channel).strip())
        if not number.isdecimal() or int(number) < 1 or speaker.strip() in channels:
            raise TractwiseError(f"--channels is {value!r}. Give one number from 1 up, or pairs as in Ann=1,Bob=2.")
        channels[nfc(speaker.strip())] = int(number) - 1
    return channels
