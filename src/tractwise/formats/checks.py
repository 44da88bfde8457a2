"""Holding annotations up against their audio, before any long work starts."""

from dataclasses import replace
from pathlib import Path

from tractwise.corpus.flags import Flag, FlaggedSpan
from tractwise.corpus.problems import Problem, as_problem
from tractwise.corpus.records import Corpus, Interval, Recording, Utterance
from tractwise.errors import TractwiseError, listing
from tractwise.formats.audio import AUDIO_SUFFIXES, read_header
from tractwise.formats.options import EVERYBODY, Options
from tractwise.problem_kinds import ProblemKind

OVERSHOOT_S = 0.1  # a boundary this far past the audio is rounding
WIDEBAND_HZ = 16_000
_MOST_WORDS_PER_S = 35  # nobody says even phones faster
_MOST_UNHEARD_WORDS = 10_000  # a transcript may run on for an hour past its audio
_MOST_MISSING = 0.2  # the share of an utterance that may lie past the audio before its transcript is doubted


def check_against_audio(corpus: Corpus, options: Options) -> Corpus:
    """Give speakers their channels, clip times to the audio, drop what does not fit it, and list what is amiss."""
    _check_channel_names(corpus, options)
    utterances = []
    problems = list(corpus.problems)
    for utterance in corpus.utterances:
        recording = corpus.recordings[utterance.recording]
        try:
            utterance = _with_channel(utterance, recording, options)
            check_word_count(max(len(utterance.text), len(utterance.phone_text)), recording.path)
            problems += _check_length(utterance, recording)
            problems += _check_sound(utterance, recording)
            if _has_lost_words(utterance, recording):  # the aligner finds out which, and training leaves it all out
                doubt = FlaggedSpan(utterance.start, recording.duration, Flag.TRANSCRIPT_MISMATCH)
                utterance = replace(utterance, flags=(doubt,))
            utterances.append(_clipped(utterance, recording))
        except TractwiseError as error:
            problems.append(as_problem(recording.id, error))
    return replace(corpus, utterances=utterances, problems=list(dict.fromkeys(problems)))


def _check_channel_names(corpus: Corpus, options: Options) -> None:
    """Refuse a `--channels` that names somebody who never speaks."""
    names = set(corpus.speaker_names())
    for recording in corpus.recordings.values():
        names.update(recording.local_names.values())
    unknown = options.channels.keys() - names - {EVERYBODY}
    if names and unknown:
        raise TractwiseError(
            f"--channels names {listing(sorted(unknown))}, but the speakers are {listing(sorted(names))}."
        )


def _with_channel(utterance: Utterance, recording: Recording, options: Options) -> Utterance:
    def channel_of(speaker: str) -> int | None:
        names = (speaker, recording.local_name(speaker), EVERYBODY)
        return next((options.channels[name] for name in names if name in options.channels), utterance.channel)

    # Turns without times cannot be given a channel each, so they are heard in the mix.
    channels = {channel_of(speaker) for speaker in {utterance.speaker, *utterance.word_speakers}}
    channel = channels.pop() if len(channels) == 1 else None
    if recording.channels == 1:
        channel = None
    if channel is not None and channel >= recording.channels:
        raise TractwiseError(
            f"{recording.path} has no channel {channel + 1}. Check --channels.", ProblemKind.NO_SUCH_CHANNEL
        )
    return utterance if channel == utterance.channel else replace(utterance, channel=channel)


def check_word_count(count: int, audio: Path) -> None:
    """Refuse a transcript that cannot be of this audio, before time and memory are spent on it."""
    if count <= _MOST_UNHEARD_WORDS or audio.suffix.lower() not in AUDIO_SUFFIXES:
        return
    duration = read_header(audio).duration
    if count > _MOST_WORDS_PER_S * duration + _MOST_UNHEARD_WORDS:
        raise TractwiseError(
            f"{audio} lasts {duration:.1f} s, which is far too short for the {count:,} words of its transcript. "
            "Check that the two belong together.",
            ProblemKind.TOO_SHORT,
        )


def _check_length(utterance: Utterance, recording: Recording) -> list[Problem]:
    """List audio that ends too soon. Raise an error if none of the utterance is in it."""
    problems = []
    path, duration = recording.path, recording.duration
    last_boundaries = [row[-1].end for row in (utterance.words, utterance.phones) if row]
    last = max(last_boundaries, default=utterance.end or 0)
    if recording.truncated:
        detail = f"{path} is cut short: it ends at {duration:.2f} s, before its header says. Copy it again."
        problems.append(Problem(recording.id, ProblemKind.TRUNCATED_AUDIO, detail))
    if last > duration + OVERSHOOT_S:
        detail = f"{utterance.id} is annotated up to {last:.2f} s, but {path} ends at {duration:.2f} s."
        if utterance.start >= duration:
            raise TractwiseError(f"{detail} Check that the two belong together.", ProblemKind.PAST_THE_END)
        problems.append(Problem(recording.id, ProblemKind.PAST_THE_END, f"{detail} What lies beyond was left out."))
    return problems


def _has_lost_words(utterance: Utterance, recording: Recording) -> bool:
    """Whether much of a transcript may lie past the end of the audio, with no boundaries to tell how much."""
    if utterance.phones or not utterance.is_transcribed:
        return False
    if utterance.end is None:
        return recording.truncated
    return utterance.end - recording.duration > max(_MOST_MISSING * (utterance.end - utterance.start), OVERSHOOT_S)


def _check_sound(utterance: Utterance, recording: Recording) -> list[Problem]:
    """List mixed channels and a low sample rate."""
    problems = []
    if recording.channels > 1 and utterance.channel is None:
        detail = (
            f"The {recording.channels} channels of {recording.path} were mixed. "
            "To choose, give --channels 1 or Ann=1,Bob=2."
        )
        problems.append(Problem(recording.id, ProblemKind.MIXED_CHANNELS, detail))
    if recording.rate < WIDEBAND_HZ:
        detail = (
            f"{recording.path} holds nothing above {recording.rate // 2} Hz, and upsampling restores nothing. "
            "Labels are less sure, and higher formants are missing."
        )
        problems.append(Problem(recording.id, ProblemKind.LOW_SAMPLE_RATE, detail))
    return problems


def _clipped(utterance: Utterance, recording: Recording) -> Utterance:
    """The utterance without what lies outside the audio."""
    duration = recording.duration
    if utterance.start >= duration:
        raise TractwiseError(f"{recording.path} has no sound from {utterance.start:g} s on.", ProblemKind.EMPTY_AUDIO)
    words = _within(utterance.words, duration)
    phones = _within(utterance.phones, duration)
    if len(phones) < len(utterance.phones):
        text = tuple(word.label for word in words)
        utterance = replace(utterance, text=text, phone_text=tuple(phone.label for phone in phones))
    end = None if utterance.end is None else min(utterance.end, duration)
    return replace(utterance, end=end, words=words, phones=phones)


def _within(row: tuple[Interval, ...], duration: float) -> tuple[Interval, ...]:
    if not row or row[0].start >= 0 and row[-1].end <= duration:
        return row
    inside = (item for item in row if item.start < duration and item.end > 0)
    return tuple(item._replace(start=max(item.start, 0.0), end=min(item.end, duration)) for item in inside)
