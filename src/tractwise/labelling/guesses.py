"""`guessed.dict`: the pronunciations that were guessed in a run, ready to correct and to give as a lexicon."""

from bisect import bisect_left
from collections import Counter
from pathlib import Path

from tractwise.corpus.flags import Flag
from tractwise.corpus.records import Corpus
from tractwise.formats.files import write_result
from tractwise.language.lexicon import Pronunciation, lexicon_key
from tractwise.language.lexicon_file import format_lexicon


def write_guesses(corpus: Corpus, path: Path, lexicon: object = None) -> None:
    """Write each guessed word once, with the pronunciation that the sound chose most often.

    With no guesses there is no new file. An earlier one that is this run's `lexicon` is kept.
    """
    chosen: dict[str, Counter[Pronunciation]] = {}
    for utterance in corpus.utterances:
        guessed = {span.start for span in utterance.flags if span.flag is Flag.GUESSED_PRONUNCIATION}
        for word in utterance.words if guessed else ():
            if word.start in guessed:
                first, stop = (bisect_left(utterance.phones, time, key=lambda phone: phone.start) for time in word[:2])
                pronunciation = tuple(phone.label for phone in utterance.phones[first:stop])
                chosen.setdefault(lexicon_key(word.label), Counter())[pronunciation] += 1
    if chosen:
        entries = {word: [counts.most_common(1)[0][0]] for word, counts in sorted(chosen.items())}
        is_input = isinstance(lexicon, str | Path) and path.exists() and path.samefile(Path(lexicon).expanduser())
        write_result(format_lexicon(entries), path, is_input=is_input)
