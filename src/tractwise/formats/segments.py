"""Cutting a recording into one speaker's utterances, by the finest of their tiers."""

from dataclasses import replace

from tractwise.corpus.cutting import split_aligned, with_boundaries
from tractwise.corpus.records import Utterance
from tractwise.corpus.text import split_words
from tractwise.formats.tier_names import Role
from tractwise.formats.tiers import SpeakerTiers


def utterances_of(speaker: SpeakerTiers, whole: Utterance) -> list[Utterance]:
    """The parts of `whole`, a recording as one bare utterance, in which the speaker's tiers have labels."""
    turns, words, phones = (speaker.rows.get(role, []) for role in (Role.TURNS, Role.WORDS, Role.PHONES))
    if phones:
        return list(split_aligned(with_boundaries(whole, words, phones)))
    if words and not turns and all(len(split_words(word.label)) <= 1 for word in words):
        pieces = split_aligned(with_boundaries(whole, words, words))
        utterances = [
            replace(whole, start=piece.start, end=piece.end, text=split_words(" ".join(piece.text))) for piece in pieces
        ]
    else:
        utterances = [
            replace(whole, start=max(turn.start, 0.0), end=turn.end, text=split_words(turn.label))
            for turn in turns or words
        ]
    return [utterance for utterance in utterances if utterance.text]
