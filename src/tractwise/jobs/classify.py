"""Label tokens, knowing which of them came from one speaker."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from tractwise.errors import TractwiseError
from tractwise.formats.output import check_output, write_table
from tractwise.jobs.options import command
from tractwise.jobs.token_data import Data, Names, Task, fit


@command
def classify(
    source: Data,
    output: str | Path | None = None,
    *,
    train: Data,
    label: str | None = None,
    features: Names = None,
    method: str = "space",
    known: str | None = None,
    word_list: str | Mapping[str, float] | None = None,
    context: Names = None,
    groups: int | str = 4,
    phones: Names = None,
    front_end: str = "mel",
    model: Any = None,
    lexicon: Any = None,
) -> pd.DataFrame:
    """The tokens of `source`, with the class `predicted` for each and its `probability`. Their own labels go unused.

    Args:
        train: labelled tokens of the same kind, a table or a corpus.
        label: the table's column of classes (default: `vowel`, `phone`, `label` or `class`).
        features: the table's columns to classify by (default: `f0` to `f3`, or else its columns of fractional numbers).
        method: "space", "pooled", "p1" to "p4", or "vote".
        known: a column of `source` with the labels that are already known, and blanks elsewhere.
        word_list: "balanced", or how often each speaker said each class.
        context: columns of categories to condition on, such as `previous` and `next`.
        groups: for the paradigms, how many groups of speakers to find, or the column that gives them.
        phones: the phones of a corpus that are tokens, or "vowels" (default: all).
        front_end: for a corpus, "mel", "lpc", "auditory" or "synchrony".
        model, lexicon: to align a corpus that has no phone boundaries.
    """
    check_output(output, source, train, model, lexicon)
    task = Task(label, features, context, groups, word_list, phones, front_end, model, lexicon)
    classifier = task.classifier(method)
    if method != "space" and (known or word_list or context):
        raise TractwiseError("--known, --word-list and --context need --method space.")
    training, tokens = task.read(train, source, known)
    if known and known not in tokens.table:
        raise TractwiseError(f"There is no column {known!r}. --known names a column of a table.")
    p = fit(classifier, training).predict_proba(tokens.X, tokens.table[known] if known else None)
    table = tokens.table.copy(deep=False)
    for name, values in {"predicted": classifier.classes_[p.argmax(1)], "probability": p.max(1).round(4)}.items():
        earlier = name
        while earlier in table:
            earlier += "_earlier"
        table = table.rename(columns={name: earlier}).assign(**{name: values})
    if output is not None:
        write_table(table, output)
    return table
