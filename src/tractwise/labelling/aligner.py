"""Aligning transcripts: place the words that were said, find their boundaries, and verify each.

A short sound takes these steps from one scoring. A long one is scored twice, a piece at a time: once to place its
words, and again, adapted to the speaker of each piece, for their boundaries.
"""

from collections.abc import Sequence
from typing import NamedTuple

from tractwise.corpus.cutting import LONGEST_S, Reader, cut_between_words
from tractwise.corpus.records import Interval
from tractwise.labelling.alignment import Alignment, moved
from tractwise.labelling.coarse_scores import coarse_posteriors
from tractwise.labelling.decoding import Decoder
from tractwise.labelling.drafts import Draft, DraftItem, draft_items
from tractwise.labelling.likeness import likeness
from tractwise.labelling.long_placement import MOST_ITEMS, place_long
from tractwise.labelling.placement import Aside, Placed, Placement, place
from tractwise.labelling.recognizer import PIECES_TOGETHER
from tractwise.labelling.script import Script
from tractwise.labelling.verdicts import judged
from tractwise.scorers.sound import Sound
from tractwise.scorers.speaker import Speaker


class _Piece(NamedTuple):
    """A run of one speaker's placed words, with the stretch of sound in which their boundaries are found."""

    start: float
    end: float
    words: list[Placed]
    voice: str


def fits_one_pass(seconds: float, script: Script, speakers: Sequence[str] = ()) -> bool:
    """Whether an utterance can be given to `align_sounds`. If not, it needs `align_long`."""
    return seconds <= LONGEST_S and len(script.items) <= MOST_ITEMS and len(set(speakers)) < 2


def align_sounds(
    decoder: Decoder, sounds: Sequence[Sound], scripts: Sequence[Script], speaker: Speaker | None
) -> list[Alignment]:
    """Align short sounds of one speaker, each with its script."""
    return judged(draft_sounds(decoder, sounds, scripts, speaker), decoder.scorer.verifier)


def draft_sounds(
    decoder: Decoder, sounds: Sequence[Sound], scripts: Sequence[Script], speaker: Speaker | None
) -> list[Draft]:
    """Take the steps before verification for short sounds of one speaker."""
    searches = [script.search(decoder.net, decoder.settings) for script in scripts]
    inputs = decoder.scorer.adapt(speaker, sounds, searches)[::-1]
    drafts = []
    for sound, script, search in zip(sounds, scripts, searches, strict=True):
        prepared = inputs.pop()  # so that its scores are freed once it is done
        posteriors = decoder.phone_posteriors(prepared)
        coarse = coarse_posteriors(posteriors, sound.speech, decoder.features.step)
        placement = place(script, coarse, likeness(decoder.net.phones), decoder.settings.departure_weight)
        items = draft_items(decoder, script, placement, sound, prepared, posteriors, search)
        drafts.append(Draft(script, items, placement.asides))
    return drafts


def align_long(
    decoder: Decoder,
    read: Reader,
    seconds: float,
    script: Script,
    speaker: Speaker | None,
    speakers: Sequence[str] = (),
) -> Alignment:
    """Align a sound of any length. `speakers` names who says each word of the text, if there are several."""
    placement = place_long(decoder, read, seconds, script, adapt=speaker is not None)
    voices = [speakers[script.items[word.item].word.place] if speakers else "" for word in placement.placed]
    spans = [Interval(word.start, word.end, voice) for word, voice in zip(placement.placed, voices, strict=True)]
    pieces = [
        _Piece(start, end, placement.placed[words], voices[words.start])
        for start, end, words in cut_between_words(spans, seconds)
    ]
    items: list[DraftItem] = []
    for voice in dict.fromkeys(voices):
        own = [piece for piece in pieces if piece.voice == voice]
        for first in range(0, len(own), PIECES_TOGETHER):
            items += _draft_pieces(
                decoder, read, script, own[first : first + PIECES_TOGETHER], placement.asides, speaker
            )
        if speaker is not None:  # the caller's speaker stands for the first voice alone
            speaker = Speaker()
    items.sort(key=lambda found: found.item)
    return judged([Draft(script, items, placement.asides)], decoder.scorer.verifier)[0]


def _draft_pieces(
    decoder: Decoder, read: Reader, script: Script, pieces: list[_Piece], asides: list[Aside], speaker: Speaker | None
) -> list[DraftItem]:
    """Find the boundaries in some pieces of one speaker, who is first updated from them all."""
    sounds = [decoder.sound(read(piece.start, piece.end)) for piece in pieces]
    pieces = [piece for piece, sound in zip(pieces, sounds, strict=True) if sound.frames]
    sounds = [sound for sound in sounds if sound.frames]
    if not pieces:
        return []
    parts = [script.part(word.item for word in piece.words) for piece in pieces]
    searches = [part.search(decoder.net, decoder.settings) for part in parts]
    inputs = decoder.scorer.adapt(speaker, sounds, searches)
    items = []
    for piece, sound, part, search, prepared in zip(pieces, sounds, parts, searches, inputs, strict=True):
        own_words = [word._replace(item=number) for number, word in enumerate(piece.words)]
        own_asides = [aside for aside in asides if aside.end > piece.start and aside.start < piece.end]
        placement = Placement(own_words, own_asides).moved(-piece.start)
        posteriors = decoder.phone_posteriors(prepared)
        for found in draft_items(decoder, part, placement, sound, prepared, posteriors, search):
            phones = [moved(phone, piece.start) for phone in found.phones]
            items.append(found._replace(item=piece.words[found.item].item, phones=phones))
    return items
