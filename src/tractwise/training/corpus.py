"""Which speech a model is trained on, and which phones and lexicon it gets."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tractwise.corpus.cutting import LONGEST_WHOLE_S, cut_to_length
from tractwise.corpus.problems import Problem, report_problems
from tractwise.corpus.records import Corpus, Utterance
from tractwise.hmm.hmnet import HMnet
from tractwise.labelling.script import place_of
from tractwise.labelling.shares import seconds_of
from tractwise.language.lexicon import Lexicon, english
from tractwise.language.phones import PhoneSet
from tractwise.problem_kinds import ProblemKind


def training_corpus(corpora: Iterable[Corpus]) -> Corpus:
    """Join corpora into one, of transcribed utterances that are short enough to train on, and list the others.

    Speakers of different corpora are different people, so each name gets its corpus's number in front, as in `0/ann`.
    """
    joined = Corpus([])
    for number, corpus in enumerate(corpora):
        joined.problems += corpus.problems
        already_listed = {problem.recording for problem in corpus.problems}
        for utterance in corpus.utterances:
            for piece in _pieces(utterance):
                problem = _why_unusable(piece)
                if problem is None:
                    joined.utterances.append(replace(piece, speaker=f"{number}/{piece.speaker}"))
                elif problem.problem is not ProblemKind.NO_TRANSCRIPT or piece.recording not in already_listed:
                    joined.problems.append(problem)
    if not joined.utterances:
        report_problems(joined.problems, any_result=False)
    return joined


def monophones_and_lexicon(corpus: Corpus, given: Lexicon | None) -> tuple[HMnet, Lexicon]:
    """Return monophones for every phone that is transcribed or in the lexicon, and the lexicon that the model keeps.

    A `given` lexicon makes words prevail over phone transcripts. Without one, words are English.
    """
    by_words = [not u.phone_text or bool(given and u.text) for u in corpus.utterances]
    labels = {
        label for u, words in zip(corpus.utterances, by_words, strict=True) if not words for label in u.phone_text
    }
    if given or any(by_words):
        lexicon = given or english()
        labels |= set(lexicon.phones())
    else:
        lexicon = english() if PhoneSet(labels).is_arpabet else Lexicon()
    return HMnet.monophones({phone.base for phone in PhoneSet(labels)}), lexicon


def _pieces(utterance: Utterance) -> Iterator[Utterance]:
    """Only boundaries can tell which part of a transcript belongs to which piece."""
    if utterance.words or utterance.phones:
        yield from cut_to_length(utterance, seconds_of(utterance))
    else:
        yield utterance


def _why_unusable(utterance: Utterance) -> Problem | None:
    if not (utterance.text or utterance.phone_text):
        detail = f"{place_of(utterance)} has no transcript. Put a .txt, .lab or .TextGrid file beside it."
        return Problem(utterance.recording, ProblemKind.NO_TRANSCRIPT, detail)
    if seconds_of(utterance) > LONGEST_WHOLE_S:
        detail = f"{place_of(utterance)} is over the limit of {LONGEST_WHOLE_S:g} s for training."
        return Problem(utterance.recording, ProblemKind.TOO_LONG, f"{detail} Mark its utterances in a TextGrid.")
    return None
