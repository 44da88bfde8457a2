"""Niyogi's model: every speaker belongs to one of a few groups, and each group has its own model of the classes."""

from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from tractwise.errors import TractwiseError
from tractwise.indexing import rows_of_each
from tractwise.speakers.clustering import complete_linkage, kmeans
from tractwise.speakers.statistics import Statistics
from tractwise.tokens.arrays import TokenArrays
from tractwise.tokens.columns import factorize
from tractwise.tokens.external_classifiers import GroupClassifiers
from tractwise.tokens.group_gaussians import GroupGaussians
from tractwise.tokens.paradigms import Paradigm, group_probabilities
from tractwise.tokens.representatives import representative_vectors

CLUSTERINGS = ("kmeans", "linkage")
_SCORES_AT_ONCE = 600_000  # about as many as stay in the processor's cache


@dataclass(frozen=True)
class GroupModel:
    """The fitted groups. One fit serves all the paradigms."""

    names: np.ndarray  # [group]
    prior: np.ndarray  # π_i, each group's share of the training speakers
    shifts: np.ndarray  # the mean offset of a group's tokens from everyone's class means, [group, dim]
    class_models: GroupGaussians | GroupClassifiers
    classes: int

    @classmethod
    def fit(
        cls,
        tokens: TokenArrays,
        label: np.ndarray,
        speaker_groups: np.ndarray,
        *,
        shrinkage: float,
        full: bool,
        template: BaseEstimator | None,
        calibrate: bool,
    ) -> Self:
        """Fit Gaussians, or copies of the classifier `template`, given the name of each speaker's group [speaker]."""
        number, names = pd.factorize(speaker_groups, sort=True)
        group = number[tokens.speaker]
        classes = label.max() + 1
        cells = Statistics.by_two_keys(tokens.x, group, label, (len(names), classes))
        shifts = (cells.sum.sum(1) - cells.count @ cells.total().mean) / cells.count.sum(1, keepdims=True)

        class_models: GroupGaussians | GroupClassifiers
        if template is None:
            class_models = GroupGaussians.fit(
                tokens.x, label, group, speakers=len(number), shrinkage=shrinkage, full=full
            )
        else:
            class_models = GroupClassifiers.fit(
                template, tokens.x, label, group, speaker=tokens.speaker, shrinkage=shrinkage, calibrate=calibrate
            )
        return cls(names, np.bincount(number) / len(number), shifts, class_models, classes)

    def probabilities(self, tokens: TokenArrays, paradigm: Paradigm) -> np.ndarray:
        """Return the probabilities [token, class] under a paradigm."""
        probabilities = np.empty((len(tokens), self.classes), np.float32, order="F")
        for rows, scores, speaker in self._score_blocks(tokens):
            probabilities[rows] = paradigm(scores, self.prior, speaker)
        return probabilities

    def group_probabilities(self, tokens: TokenArrays) -> np.ndarray:
        """Return p(S_i | a speaker's tokens), [speaker, group]."""
        blocks = self._score_blocks(tokens)
        return np.vstack([group_probabilities(scores, self.prior, speaker) for _, scores, speaker in blocks])

    def normalised(self, tokens: TokenArrays) -> np.ndarray:
        """Return the features [token, dim], less the shift of each speaker's likeliest group."""
        group = self.group_probabilities(tokens).argmax(1)
        return tokens.x - self.shifts[group[tokens.speaker]]

    def _score_blocks(self, tokens: TokenArrays) -> Iterator[tuple[np.ndarray | slice, np.ndarray, np.ndarray]]:
        """Yield rows, their scores [token, group, class] and their speakers from 0, in blocks of whole speakers."""
        scores_so_far = np.cumsum(np.bincount(tokens.speaker)) * len(self.prior) * self.classes
        block = np.unique_inverse(scores_so_far // _SCORES_AT_ONCE).inverse_indices
        for numbers in rows_of_each(block[tokens.speaker]):
            adjacent = numbers[-1] - numbers[0] < len(numbers)
            rows = slice(numbers[0], numbers[-1] + 1) if adjacent else numbers  # a slice is faster
            speaker = tokens.speaker[rows]
            yield rows, self.class_models.scores(tokens.x[rows]), speaker - speaker.min()


def groups_by_clustering(
    tokens: TokenArrays,
    label: np.ndarray,
    count: int,
    *,
    representative: str | Collection[int],
    clustering: str,
    seed: int,
) -> np.ndarray:
    """Return each speaker's group [speaker], from clustering their representative vectors (Niyogi §3.7)."""
    vectors = representative_vectors(tokens.x, label, tokens.speaker, representative).sort_index().to_numpy()
    count = min(count, len(vectors))
    return kmeans(vectors, count, seed) if clustering == "kmeans" else complete_linkage(vectors, count)


def groups_from_column(cells: pd.Series, speaker: np.ndarray, speaker_names: list[Hashable]) -> np.ndarray:
    """Return each speaker's group [speaker], from a column that names the group of each token."""
    token_group, groups = factorize(cells)
    number = np.empty(len(speaker_names), int)
    number[speaker] = token_group
    in_two_groups = speaker[number[speaker] != token_group]
    number[in_two_groups] = -1
    return _named(number, groups, speaker_names)


def groups_from_mapping(group_of: Mapping[Hashable, Hashable] | pd.Series, speaker_names: list[Hashable]) -> np.ndarray:
    """Return each speaker's group [speaker], from a mapping of speakers to groups."""
    number, groups = factorize(pd.Series(group_of).reindex(speaker_names))
    return _named(number, groups, speaker_names)


def _named(number: np.ndarray, groups: np.ndarray | pd.Index, speaker_names: list[Hashable]) -> np.ndarray:
    if number.min() < 0:
        raise TractwiseError(f"the training speaker {speaker_names[number.argmin()]!r} needs exactly one group")
    return np.asarray(groups)[number]
