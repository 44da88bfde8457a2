"""Find the phones or words in untranscribed speech."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tractwise.corpus.problems import report_problems
from tractwise.corpus.records import SILENCE, UNKNOWN, Corpus
from tractwise.corpus.text import split_words, strip_punctuation
from tractwise.errors import TractwiseError
from tractwise.formats.label_output import write_text, write_textgrids
from tractwise.formats.output import check_output, write_problems
from tractwise.formats.read import read_corpus
from tractwise.formats.text import read_lines
from tractwise.jobs.labelling import LexiconSource, ModelSource, recognized
from tractwise.jobs.options import command
from tractwise.labelling.model import load
from tractwise.language.lexicon import read_lexicon


@command
def recognize(
    source: str | Path | Corpus,
    output: str | Path | None = None,
    *,
    model: ModelSource = None,
    lexicon: LexiconSource = None,
    adapt: str = "speaker",
    words: bool = False,
    sentences: str | Path | Sequence[str] | None = None,
) -> Corpus:
    """Return the corpus with the `phones` that the model hears. Any transcripts in it are not looked at.

    With `words`, it hears any sequence of the words of `lexicon`, or else of the lexicon that the model was trained
    with. With `sentences` (a text file with one on each line), it hears their words, under their bigram.
    The folder `output` gets `textgrids/`, `text` and `problems.csv`.
    """
    check_output(output, source, lexicon, model, sentences, folder=True)
    given = None if lexicon is None else read_lexicon(lexicon)
    loaded, vocabulary, task = load(model, lexicon=given), None, None
    if sentences is not None:
        lines = (line for _, line in read_lines(sentences)) if isinstance(sentences, str | Path) else sentences
        rows = [[strip_punctuation(word) or word for word in split_words(line)] for line in lines]
        spelling = {word.casefold(): word for row in reversed(rows) for word in row}
        vocabulary, task = loaded.word_search((), [[spelling[word.casefold()] for word in row] for row in rows if row])
    elif words:
        entries = (given or loaded.lexicon).entries
        listed = [word for word, ways in entries.items() if not {SILENCE, UNKNOWN} & {p.lower() for p in ways[0]}]
        if not listed:
            raise TractwiseError(
                "This model has no word list of its own. Name the words with --lexicon or --sentences."
            )
        vocabulary, task = loaded.word_search(listed)
    corpus = read_corpus(source)
    unlabelled = [replace(u, text=(), phone_text=()) for u in corpus.utterances]
    found = recognized(replace(corpus, utterances=unlabelled), loaded, vocabulary, task, adapt)
    problems, found.problems = found.problems, corpus.problems + found.problems
    if output is not None:
        write_problems(found.problems, Path(output, "problems.csv"))
    report_problems(problems, bool(found.utterances))
    if output is not None:
        write_textgrids(found, Path(output, "textgrids"))
        write_text(found, Path(output, "text"), words=task is not None)
    return found
