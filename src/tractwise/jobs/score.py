"""Phone error, word error and boundary error of a hypothesis against a reference."""

import logging
import statistics
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from tractwise.corpus.records import UNKNOWN, Corpus, Interval, Utterance, is_silence
from tractwise.corpus.text import strip_punctuation
from tractwise.errors import TractwiseError, listing
from tractwise.formats.labels import read_labels
from tractwise.formats.output import check_output, write_table
from tractwise.jobs.options import command
from tractwise.language.lexicon import Lexicon, english, plain_spelling, read_lexicon
from tractwise.language.phones import fold_timit, is_arpabet, strip_stress
from tractwise.metrics.edits import Edits, boundary_errors, count_edits, total_edits

log = logging.getLogger("tractwise")


@dataclass(frozen=True)
class Score:
    """The result of `score`. Printing it gives a summary."""

    unit: str  # "phone" or "word"
    edits: dict[str, Edits]  # by utterance or recording
    boundary_errors: list[float]  # hypothesis minus reference, in seconds; empty unless both have boundaries
    missing: list[str]  # in the reference alone, and counted as deleted

    @property
    def total(self) -> Edits:
        return total_edits(self.edits.values())

    @property
    def error_rate(self) -> float:
        """Errors per reference symbol, as a fraction."""
        return self.total.rate

    @property
    def mean_boundary_error(self) -> float:
        """The mean size of the boundary errors, in seconds."""
        return statistics.fmean(map(abs, self.boundary_errors or [float("nan")]))

    def within(self, seconds: float) -> float:
        """The fraction of boundaries that are no further off than this."""
        return statistics.fmean([abs(error) <= seconds + 1e-9 for error in self.boundary_errors] or [float("nan")])

    def __str__(self) -> str:
        total = self.total
        lines = [
            f"{self.unit} error rate: {total.rate:.2%} ({total.errors} of {total.length}: {total.substitutions} "
            f"substituted, {total.deletions} deleted, {total.insertions} inserted)"
        ]
        if self.boundary_errors:
            shares = ", ".join(f"{self.within(ms / 1000):.1%} within {ms} ms" for ms in (10, 20, 50))
            mean = 1000 * self.mean_boundary_error
            lines.append(f"boundary error: mean {mean:.1f} ms, {shares} ({len(self.boundary_errors)} boundaries)")
        if self.missing:
            lines.append(f"missing from the hypothesis, and counted as deleted: {listing(self.missing)}")
        return "\n".join(lines)


@command
def score(
    reference: str | Path | Corpus,
    hypothesis: str | Path | Corpus,
    output: str | Path | None = None,
    *,
    words: bool | None = None,
    lexicon: str | Path | Lexicon | None = None,
    timit: bool = False,
) -> Score:
    """Compare two sets of labels: corpora, TextGrids, output folders, `text` files or CTMs.

    Pauses and stress are ignored, and so are the case and punctuation of words.

    Args:
        output: a CSV file for the errors of each utterance or recording.
        words: compare words (True) or phones (False). The default is whichever the hypothesis holds, phones first.
        lexicon: gives the phones of a reference that has only words: each word's first pronunciation.
        timit: fold TIMIT's 61 phones to the usual 39.
    """
    check_output(output, reference, hypothesis, lexicon)
    wanted, found = read_labels(reference, results=False).utterances, read_labels(hypothesis, results=True).utterances
    words = _holds_words(wanted, found) if words is None else words
    if untranscribed := [u.id for u in wanted if u.speaker and not (u.text or u.words or u.phone_text or u.phones)]:
        log.warning("Not scored, as the reference has no transcript: %s", listing(untranscribed))
        wanted = [u for u in wanted if not u.speaker or u.text or u.words or u.phone_text or u.phones]
    if not words and any(u.text and not (u.phone_text or u.phones) for u in wanted):
        wanted = _with_phones(wanted, read_lexicon(lexicon) if lexicon else english())
    fold = _word_symbol if words else _phone_folding([*wanted, *found], timit)
    references, hypotheses = _paired(wanted, found)
    edits, boundaries = {}, []
    for key, utterances in references.items():
        (symbols, times), (guesses, guessed) = (
            _labels(us, words, fold) for us in (utterances, hypotheses.get(key, []))
        )
        edits[key] = count_edits(symbols, guesses)
        boundaries += boundary_errors(times, guessed)
    result = Score("word" if words else "phone", edits, boundaries, [key for key in edits if key not in hypotheses])
    if not result.total.length:
        raise TractwiseError(f"The reference has no {result.unit}s to score against.")
    if output is not None:
        write_table([{"recording": key, **row._asdict(), "error_rate": row.rate} for key, row in edits.items()], output)
    return result


def _holds_words(wanted: list[Utterance], found: list[Utterance]) -> bool:
    """A `text` file or a CTM holds words if more of its symbols are among the other side's words than its phones."""
    for unnamed, other in ((found, wanted), (wanted, found)):
        if all(u.text == u.phone_text for u in unnamed):
            symbols = [symbol for u in unnamed for symbol in u.text]
            if all(u.text == u.phone_text for u in other):
                return not is_arpabet(symbols) and sum(len(symbol) > 2 for symbol in symbols) > len(symbols) / 3
            known_words = {_word_symbol(word) for u in other for word in u.text}
            known_phones = {strip_stress(phone) for u in other for phone in u.phone_text}
            as_phones = sum(strip_stress(s) in known_phones for s in symbols) if known_phones else len(symbols) / 4
            as_words = sum(_word_symbol(symbol) in known_words for symbol in symbols)
            return as_words > as_phones and not is_arpabet(symbols)
    return not any(u.phones or u.phone_text for u in found)


def _with_phones(utterances: list[Utterance], lexicon: Lexicon) -> list[Utterance]:
    words = dict.fromkeys(word for u in utterances if not (u.phone_text or u.phones) for word in u.text)
    spoken = {word: lexicon.pronunciations(word) for word in words}
    if unknown := [word for word, ways in spoken.items() if not ways]:
        if len(unknown) > len(spoken) / 2:
            raise TractwiseError("The reference has no phones, and most of its words are unknown. Give --lexicon.")
        log.warning("Not in the lexicon, and counted as one phone each: %s", listing(unknown))
    return [
        u
        if u.phone_text or u.phones
        else replace(u, phone_text=tuple(phone for word in u.text for phone in (spoken[word] or [(UNKNOWN,)])[0]))
        for u in utterances
    ]


def _word_symbol(word: str) -> str:
    return strip_punctuation(plain_spelling(word)) or word


def _phone_folding(utterances: list[Utterance], timit: bool) -> Callable[[str], str]:
    """Case tells phones apart in SAMPA, but not in ARPAbet."""
    labels = {label for u in utterances for label in (*u.phone_text, *(phone.label for phone in u.phones))}
    lower = timit or is_arpabet(labels)
    folded = {label: strip_stress(label).lower() if lower else strip_stress(label) for label in labels}
    return {label: fold_timit(phone) if timit else phone for label, phone in folded.items()}.__getitem__


def _paired(wanted: list[Utterance], found: list[Utterance]) -> list[dict[str, list[Utterance]]]:
    """Group both sides alike: by utterance if one lists bare ids, else by recording and, in interviews, by speaker."""
    if all(len({u.recording for u in side}) == 1 and side[0].speaker for side in (wanted, found)):
        found = [replace(u, recording=wanted[0].recording) for u in found]  # two files, whatever their names
    keys: list[Callable[[Utterance], str]] = [lambda u: u.recording]
    if not all(u.speaker for u in (*wanted, *found)):
        keys.append(lambda u: u.id)
    else:
        voices = Counter(recording for recording, _ in {(u.recording, u.speaker) for u in wanted})
        keys.insert(0, lambda u: u.recording + f"/{u.speaker.rpartition('/')[2]}" * (voices[u.recording] > 1))

    def matched(key: Callable[[Utterance], str]) -> int:
        known = set(map(key, found))
        return sum(key(u) in known for u in wanted)

    key = max(keys, key=matched)
    if not matched(key):
        ids = [listing((u.id for u in side), 3) or "nothing" for side in (wanted, found)]
        raise TractwiseError(f"No id is on both sides: the reference has {ids[0]}, and the hypothesis has {ids[1]}.")
    groups: list[dict[str, list[Utterance]]] = [{}, {}]
    for group, side in zip(groups, (wanted, found), strict=True):
        for u in sorted(side, key=lambda u: u.start):
            group.setdefault(key(u), []).append(u if key(u) != u.id or u.id == u.recording else _from_zero(u))
    return groups


def _from_zero(u: Utterance) -> Utterance:
    """A CTM that names utterances counts time from their starts."""
    words, phones = (
        tuple(Interval(i.start - u.start, i.end - u.start, i.label) for i in r) for r in (u.words, u.phones)
    )
    return replace(u, words=words, phones=phones)


def _labels(utterances: list[Utterance], words: bool, fold: Callable[[str], str]) -> tuple[list[str], list[Interval]]:
    symbols, times = [], []
    for u in utterances:
        transcript, intervals = (u.text, u.words) if words else (u.phone_text, u.phones)
        symbols += [fold(label) for label in transcript or [item.label for item in intervals]]
        times += [Interval(item.start, item.end, fold(item.label)) for item in intervals]
    return [s for s in symbols if not is_silence(s)], sorted(item for item in times if not is_silence(item.label))
