"""Label tokens by several methods, each fitted without the tokens' speakers."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from tractwise.errors import TractwiseError
from tractwise.parallel import parallel_map
from tractwise.tokens.classifier import SpeakerClassifier
from tractwise.tokens.datasets import ClassificationOptions, Dataset
from tractwise.tokens.paradigms import PARADIGMS


class Split(NamedTuple):
    """Masks of the rows to learn from in the training set, and of the rows to label in the test set."""

    train: np.ndarray
    test: np.ndarray


def speaker_folds(dataset: Dataset, folds: int) -> list[Split]:
    """Deal the speakers who have labels into folds. A row without a speaker could be anyone's, so it is refused."""
    speaker = dataset.X["speaker"]
    labelled = dataset.y.notna()
    anonymous = (speaker.isna() & labelled).sum()
    if anonymous:
        raise TractwiseError(
            f"{anonymous} labelled rows have no speaker, so they cannot be held out. Fill in or remove them."
        )
    speakers = np.sort(speaker[labelled].unique())
    if len(speakers) < 2:
        raise TractwiseError("Cross-validation needs labelled tokens of two or more speakers.")
    fold_of = pd.Series(np.random.default_rng(0).permutation(len(speakers)) % folds, speakers)
    fold = speaker.map(fold_of).fillna(-1).to_numpy(int)
    return [Split(train=fold != k, test=fold == k) for k in range(fold.max() + 1)]


def random_sets(speaker: pd.Series, size: int) -> pd.Series:
    """Return new speaker ids that deal each speaker's tokens at random into sets of `size`, and one of the rest."""
    number, _ = pd.factorize(speaker)
    lots = pd.Series(np.random.default_rng(0).random(len(number)))
    rank = lots.groupby(number).rank().to_numpy(int) - 1
    return pd.Series(number * len(number) + rank // size, speaker.index).where(number >= 0)


def held_out_predictions(
    training: Dataset,
    test: Dataset,
    splits: list[Split],
    *,
    options: ClassificationOptions,
    set_size: int | None,
) -> pd.DataFrame:
    """Return a row for each labelled test token: its `speaker`, its `true` label, and each method's label.

    With `set_size`, a test speaker's tokens are labelled in random sets of that many, and not all together.
    """
    speaker = test.X["speaker"].mask(test.known_wrong)  # such a row is not scored, and must not sway the others
    X = test.X.assign(speaker=speaker if set_size is None else random_sets(speaker, set_size))
    label_split = partial(_label_split, training=training, X=X, options=options)
    results = parallel_map(label_split, splits, "Cross-validating") if len(splits) > 1 else map(label_split, splits)
    predictions = pd.DataFrame({"speaker": test.table["speaker"], "true": test.y} | dict.fromkeys(options.methods))
    for split, labels in zip(splits, results, strict=True):
        predictions.loc[split.test, options.methods] = labels
    return predictions[test.y.notna().to_numpy()]


def _label_split(split: Split, training: Dataset, X: pd.DataFrame, options: ClassificationOptions) -> np.ndarray:
    """Return the labels [token, method] of the split's test rows of X. The paradigms share one fit."""
    held_out = X[split.test]
    fitted: dict[str, SpeakerClassifier] = {}
    labels = []
    for method in options.methods:
        model = "groups" if method in PARADIGMS else method
        if model not in fitted:
            fitted[model] = training.train(options.classifier(method), split.train)
        labels.append(fitted[model].set_params(method=method).predict(held_out))
    return np.column_stack(labels)
