"""Datasets from corpora: a token for each phone, with its spectra for features."""

from tractwise.corpus.problems import Problem, report_problems
from tractwise.corpus.records import Corpus
from tractwise.errors import TractwiseError, listing
from tractwise.language.phones import PhoneSet
from tractwise.tokens.datasets import ClassificationOptions, Dataset
from tractwise.tokens.vectors import FACTS, WARPS, feature_columns, token_table

_CONTEXTS = {"previous", "next", "stress", "word"}


def check_corpus_options(options: ClassificationOptions) -> None:
    """Raise an error if an option makes sense only for a table."""
    if options.features or options.label not in (None, "phone"):
        raise TractwiseError("--features and --label name columns of a table. For a corpus, see --front-end.")
    unknown = set(options.context) - _CONTEXTS
    if unknown:
        raise TractwiseError(f"A corpus has no context {listing(unknown)}. Choose previous, next, stress or word.")


def corpus_dataset(corpus: Corpus, options: ClassificationOptions) -> Dataset:
    """Cut the tokens of a corpus that has phone boundaries."""
    warps = WARPS if "space" in options.methods else ()  # no other method reads the warped features
    phones = options.phones or None
    if phones == ["vowels"]:
        labels = {phone.label for utterance in corpus.utterances for phone in utterance.phones}
        phones = list(PhoneSet(labels).vowels)
    problems: list[Problem] = []
    tokens = token_table(
        corpus, front_end=options.front_end, slices=5, duration=True, warps=warps, phones=phones, problems=problems
    )
    report_problems(problems)
    table = tokens[FACTS].astype({"stress": "Int64"})
    for name in options.group_columns:
        group_of = {speaker: facts.get(name) for speaker, facts in corpus.speaker_facts.items()}
        table[name] = table["speaker"].map(group_of)
    return Dataset.of(table, tokens[feature_columns(tokens)], "phone", options)
