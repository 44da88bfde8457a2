"""What `classify` and `evaluate` hand to the classifier, and the options that shape it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from tractwise.anatomy.usable import has_flag
from tractwise.corpus.flags import KNOWN_WRONG
from tractwise.errors import TractwiseError
from tractwise.tokens.classifier import SpeakerClassifier

CommaList: TypeAlias = str | Sequence[str] | None  # a list, or its items in one string, as in `f1,f2`


def split_commas(given: CommaList) -> list[str]:
    """Return the distinct items of a list, or of a string such as `f1,f2`."""
    items = given.split(",") if isinstance(given, str) else given or ()
    return list(dict.fromkeys(item.strip() for item in items if item.strip()))


@dataclass(frozen=True)
class ClassificationOptions:
    """The options that `classify` and `evaluate` share, which `classify` describes."""

    methods: list[str]
    label: str | None
    features: list[str]
    context: list[str]
    groups: int | str
    word_list: str | Mapping[str, float] | None
    phones: list[str]
    front_end: str

    @classmethod
    def parse(
        cls,
        methods: list[str],
        *,
        label: str | None,
        features: CommaList,
        context: CommaList,
        groups: int | str,
        word_list: str | Mapping[str, float] | None,
        phones: CommaList,
        front_end: str,
    ) -> Self:
        """Read and check the options as the user gives them."""
        options = cls(
            methods,
            label,
            split_commas(features),
            split_commas(context),
            groups,
            word_list,
            split_commas(phones),
            front_end,
        )
        for method in methods:
            options.classifier(method)  # a mistake is named before the data are read
        return options

    @property
    def group_columns(self) -> list[str]:
        """The column that gives the speakers' groups, if `groups` names one."""
        return [self.groups] if isinstance(self.groups, str) else []

    def classifier(self, method: str) -> SpeakerClassifier:
        """Return a classifier that has yet to be fitted. Only `space` is told of the context and the word list."""
        classifier = SpeakerClassifier(method, speaker="speaker", groups=self.groups)
        if method == "space":
            classifier.set_params(context=self.context, word_list=_parse_word_list(self.word_list))
        classifier.check_settings()
        return classifier


def _parse_word_list(word_list: str | Mapping[str, float] | None) -> str | Mapping[str, float] | None:
    """Turn `iy=2,ih=1` into a mapping. The other forms are already those of `SpeakerClassifier`."""
    if not isinstance(word_list, str) or word_list == "balanced":
        return word_list
    counts = {}
    for item in split_commas(word_list):
        try:
            name, count = item.rsplit("=", 1)
            counts[name.strip()] = float(count)
        except ValueError:
            raise TractwiseError(f"--word-list is {word_list!r}. Give balanced, or counts such as iy=2,ih=1.") from None
    return counts


@dataclass(frozen=True)
class Dataset:
    """The tokens of one table or corpus. Each member has a row for each token."""

    table: pd.DataFrame  # the rows as the user knows them
    X: pd.DataFrame  # the classifier's columns: the speaker, any context and group, and the features
    y: pd.Series  # the labels, missing where there is none and in the rows that are known to be wrong
    known_wrong: np.ndarray  # whether the row's `flag` says that it is not this speaker's token of this class

    @classmethod
    def of(cls, table: pd.DataFrame, features: pd.DataFrame, label: str, options: ClassificationOptions) -> Self:
        """Take the speaker, context, group and `label` from `table`. A blank cell or an absent column is missing."""
        names = list(dict.fromkeys(["speaker", *options.context, *options.group_columns, label]))
        categories = table.reindex(columns=names).astype(object)
        categories = categories.where(categories.notna() & (categories.astype(str) != ""))
        X = pd.concat([categories.drop(columns=label), features], axis=1)
        known_wrong = has_flag(table, KNOWN_WRONG)
        return cls(table, X, categories[label].mask(known_wrong), known_wrong)

    def train(self, classifier: SpeakerClassifier, rows: np.ndarray | None = None) -> SpeakerClassifier:
        """Fit the classifier to the labelled tokens, or to those of them in the mask `rows`."""
        used = self.y.notna().to_numpy()
        if rows is not None:
            used = used & rows
        wanted = {"speaker", classifier.groups, *classifier.context}
        unwanted = [name for name in self.X.select_dtypes(object) if name not in wanted]
        return classifier.fit(self.X.drop(columns=unwanted)[used], self.y[used])

    def probabilities(self, classifier: SpeakerClassifier, known: str | None = None) -> np.ndarray:
        """Return the probabilities [token, class], given any labels in the column `known`.

        A row that is known to be wrong is labelled together with its speaker's other rows, but has no say in theirs.
        """

        def predict(rows: np.ndarray | slice) -> np.ndarray:
            return classifier.predict_proba(self.X[rows], self.table[known][rows] if known else None)

        wrong = self.known_wrong
        if wrong.all() or not wrong.any():
            return predict(slice(None))
        speaker = self.X["speaker"]
        of_their_speakers = wrong | speaker.isin(speaker[wrong]).to_numpy()
        probabilities = np.empty((len(wrong), len(classifier.classes_)), np.float32)
        probabilities[of_their_speakers] = predict(of_their_speakers)
        probabilities[~wrong] = predict(~wrong)
        return probabilities
