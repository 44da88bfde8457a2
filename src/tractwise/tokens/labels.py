"""The user's labels as numbers: those of the training tokens, those known in advance, and a word list's."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from tractwise.errors import TractwiseError
from tractwise.tokens.columns import factorize

WordList: TypeAlias = str | Mapping[str, float] | Mapping[int, float]  # "balanced", or each class's count


def number_labels(y: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the number [token] of each training label, and the sorted classes."""
    if y is None:
        raise ValueError("SpeakerClassifier requires y to be passed, but the target y is None")
    label, distinct = factorize(y if isinstance(y, pd.Series) else column_or_1d(y, warn=True), sort=True)
    if (label < 0).any():
        raise TractwiseError(f"{(label < 0).sum()} training labels are missing (NaN); leave those rows out")
    classes = np.asarray(distinct)
    if not all(isinstance(name, str) for name in classes):
        check_classification_targets(np.tile(classes, 3))  # repeated, or they seem a continuous target
    return label, classes


def class_numbers(labels: Iterable[Hashable], classes: np.ndarray, source: str) -> np.ndarray:
    """Return the place of each label in `classes`. `source` says in an error where the labels came from."""
    labels = list(labels)
    numbers = pd.Index(classes).get_indexer(labels)
    if (numbers < 0).any():
        stranger = labels[numbers.argmin()]
        listed = ", ".join(map(str, classes))
        raise TractwiseError(f"{stranger!r} in the {source} is not a class of the training data: {listed}")
    return numbers


def number_known_labels(known: ArrayLike, classes: np.ndarray) -> np.ndarray:
    """Return the class number [token] of each label that is known in advance, and -1 for a blank."""
    labels = pd.Series(known, dtype=object)
    given = (labels.notna() & (labels != "")).to_numpy()
    numbers = np.full(len(labels), -1)
    numbers[given] = class_numbers(labels[given], classes, "known labels")
    return numbers


def word_list_counts(word_list: WordList | None, classes: np.ndarray) -> np.ndarray | None:
    """Return how often each class [class] occurs in the list that every speaker read, if there is a list."""
    if word_list is None:
        return None
    if isinstance(word_list, str):
        if word_list != "balanced":
            raise TractwiseError(f"word_list is {word_list!r}; give 'balanced', or a count for each class")
        return np.ones(len(classes))
    listed = pd.Series(word_list, dtype=float)
    counts = np.zeros(len(classes))
    counts[class_numbers(listed.index, classes, "word list")] = listed
    if not (np.isfinite(counts).all() and counts.min() >= 0 and counts.any()):
        raise TractwiseError("the word list's counts must be zero or more, and not all zero")
    return counts
