"""Holding annotations up against their audio, before any long work starts."""

from dataclasses import replace
from pathlib import Path

from tractwise.corpus.problems import Problem, as_problem
from tractwise.corpus.records import Corpus, Interval, Utterance
from tractwise.errors import TractwiseError
from tractwise.formats.audio import Header, read_header
from tractwise.formats.options import Options
from tractwise.parallel import parallel_map
from tractwise.problem_kinds import ProblemKind

OVERSHOOT_S = 0.1  # a boundary this far past the audio is rounding
WIDEBAND_HZ = 16_000


def check_audio(corpus: Corpus, options: Options) -> Corpus:
    """Drop what cannot be read, give speakers their channels, clip times to the audio, and list what is amiss."""
    paths = list(dict.fromkeys(utterance.path for utterance in corpus.utterances))
    size = min(len(paths) // 16 + 1, 200)  # a header takes less time to read than a task to hand out
    batches = parallel_map(_headers, [paths[i : i + size] for i in range(0, len(paths), size)], "Reading")
    headers = {path: header for batch in batches for path, header in batch.items()}
    unread = {u.recording for u in corpus.utterances if isinstance(headers[u.path], TractwiseError)}
    utterances, problems = (
        [],
        [p for p in corpus.problems if p.recording not in unread or p.problem != ProblemKind.NO_TRANSCRIPT],
    )
    for utterance in corpus.utterances:
        header = headers[utterance.path]
        try:
            if isinstance(header, TractwiseError):
                raise header.with_traceback(None)
            utterance = _with_channel(utterance, header, options)
            problems += _remarks(utterance, header)
            utterances.append(_clipped(utterance, header))
        except TractwiseError as error:
            problems.append(as_problem(utterance.recording, error))
    return Corpus(utterances, list(dict.fromkeys(problems)), corpus.speaker_facts)


def _headers(paths: list[Path]) -> dict[Path, Header | TractwiseError]:
    headers: dict[Path, Header | TractwiseError] = {}
    for path in paths:
        try:
            headers[path] = read_header(path)
        except TractwiseError as error:
            headers[path] = error
    return headers


def _with_channel(utterance: Utterance, header: Header, options: Options) -> Utterance:
    names = (utterance.speaker, utterance.speaker.rpartition("/")[2], "")
    channel = next((options.channels[name] for name in names if name in options.channels), utterance.channel)
    if header.channels == 1 or channel is None:
        return utterance if utterance.channel is None else replace(utterance, channel=None)
    if channel >= header.channels:
        raise TractwiseError(
            f"{utterance.path} has no channel {channel + 1}. Check --channels.", ProblemKind.NO_SUCH_CHANNEL
        )
    return replace(utterance, channel=channel)


def _remarks(utterance: Utterance, header: Header) -> list[Problem]:
    path, remarks = utterance.path, []
    last = max((row[-1].end for row in (utterance.words, utterance.phones) if row), default=utterance.end or 0)
    if header.truncated:
        detail = f"{path} is cut short: it ends at {header.duration:.2f} s, before its header says. Copy it again."
        if not last and (utterance.text or utterance.phone_text):  # nothing tells which words were lost
            raise TractwiseError(detail, ProblemKind.TRUNCATED_AUDIO)
        remarks.append((ProblemKind.TRUNCATED_AUDIO, detail))
    if last > header.duration + OVERSHOOT_S:
        detail = f"{utterance.id} is annotated up to {last:.2f} s, but {path} ends at {header.duration:.2f} s."
        if not utterance.phones and last - header.duration > 0.2 * (last - utterance.start):
            raise TractwiseError(f"{detail} Check that the two belong together.", ProblemKind.PAST_THE_END)
        remarks.append((ProblemKind.PAST_THE_END, f"{detail} What lies beyond was left out."))
    if header.channels > 1 and utterance.channel is None:
        detail = f"The {header.channels} channels of {path} were mixed. To choose, give --channels 1 or Ann=1,Bob=2."
        remarks.append((ProblemKind.MIXED_CHANNELS, detail))
    if header.rate < WIDEBAND_HZ:
        detail = f"{path} holds nothing above {header.rate // 2} Hz, and upsampling restores nothing."
        remarks.append(
            (ProblemKind.LOW_SAMPLE_RATE, f"{detail} Labels are less sure, and higher formants are missing.")
        )
    return [Problem(utterance.recording, *remark) for remark in remarks]


def _clipped(utterance: Utterance, header: Header) -> Utterance:
    end = header.duration
    if utterance.start >= end:
        raise TractwiseError(f"{utterance.path} has no sound from {utterance.start:g} s on.", ProblemKind.EMPTY_AUDIO)

    def clip(row: tuple[Interval, ...]) -> tuple[Interval, ...]:
        if not row or row[0].start >= 0 and row[-1].end <= end:
            return row
        inside = (item for item in row if item.start < end and item.end > 0)
        return tuple(item._replace(start=max(item.start, 0.0), end=min(item.end, end)) for item in inside)

    words, phones = clip(utterance.words), clip(utterance.phones)
    if len(phones) < len(utterance.phones):
        utterance = replace(utterance, text=tuple(w.label for w in words), phone_text=tuple(p.label for p in phones))
    return replace(utterance, end=utterance.end and min(utterance.end, end), words=words, phones=phones)
