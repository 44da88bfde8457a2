"""The scikit-learn estimator over all the methods."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from tractwise.errors import TractwiseError
from tractwise.speakers.clustering import complete_linkage, kmeans
from tractwise.speakers.statistics import Statistics
from tractwise.tokens.columns import Columns, Tokens, column, members, numbered
from tractwise.tokens.continuous import Continuous, Inference
from tractwise.tokens.groups import GroupGaussians
from tractwise.tokens.paradigms import PARADIGMS, group_probabilities, p1
from tractwise.tokens.preparation import PROJECTIONS, Preparation
from tractwise.tokens.representatives import representative_vectors
from tractwise.tokens.scorers import Calibrated, GroupClassifiers

METHODS = ("space", "pooled", *PARADIGMS)
_CLUSTERINGS: dict[str, Any] = {"kmeans": kmeans, "linkage": complete_linkage}
_SCORES = 2_000_000  # about as many are held at once
_LIMIT = 1000  # on classes, and on features


class Posterior(NamedTuple):
    """Where speakers lie: z has `mean` [speaker, direction] and `covariance`, after the frequency `warp`."""

    speakers: list[Any]
    mean: np.ndarray
    covariance: np.ndarray
    warp: np.ndarray


def _continuous(classifier: "SpeakerClassifier") -> bool:
    return classifier.method == "space"


class SpeakerClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Classify tokens, knowing that those with one value in the `speaker` column came from one person.

    Every column of X without another role is a feature, and may have gaps (NaN). Pass all of a speaker's tokens to
    one call of `predict`: they are labelled together.

    Parameters
    ----------
    method : "space" (a continuous speaker), "pooled" (none), or "p1" to "p4" and "vote" (Niyogi's groups).
    speaker : a column's name or position; "auto" is the column `speaker` if there is one. None: rows stand alone.
    covariance : "full" or "diagonal".
    projection, dimensions : "lda" or "pca", and the number of outputs to keep.
    scorer : a scikit-learn classifier to use in place of Gaussians. Under "space" it sees normalised features.
    calibrate : whether to calibrate `scorer` on held-out training speakers.
    shrinkage : how strongly groups are drawn to the pooled model (None is 1; 0 is the thesis's form); under "space",
        how strongly class covariances are drawn to their average (None: chosen on held-out training speakers).
    groups : a number of groups to find, a column of the training data, or a mapping from speaker to group.
    representative, clustering : how to find groups; see `representative_vectors`; "kmeans" or "linkage".
    directions : the size of the space (None: chosen).
    context : columns of categories, such as the neighbouring phones, to condition on ("space" only).
    word_list : "balanced", or a mapping from class to its count in the list that each speaker read ("space" only).
    random_state : the seed of k-means. Nothing else varies from run to run.
    """

    def __init__(
        self,
        method: str = "space",
        *,
        speaker: Hashable | None = "auto",
        covariance: str = "full",
        projection: str | None = None,
        dimensions: int | None = None,
        scorer: Any = None,
        calibrate: bool = True,
        shrinkage: float | None = None,
        groups: int | str | Mapping[Any, Any] | pd.Series = 4,
        representative: str | Collection[Any] = "offsets",
        clustering: str = "kmeans",
        directions: int | None = None,
        context: Sequence[str] = (),
        word_list: str | Mapping[Any, float] | None = None,
        random_state: int = 0,
    ) -> None:
        self.method = method
        self.speaker = speaker
        self.covariance = covariance
        self.projection = projection
        self.dimensions = dimensions
        self.scorer = scorer
        self.calibrate = calibrate
        self.shrinkage = shrinkage
        self.groups = groups
        self.representative = representative
        self.clustering = clustering
        self.directions = directions
        self.context = context
        self.word_list = word_list
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from tokens X with labels y."""
        self.checked()
        frame, label = self._frame(X, reset=True), self._number_labels(y)
        check_consistent_length(frame, label)
        speaker = self.speaker if self.speaker != "auto" else "speaker" if "speaker" in frame else None
        context = [self.context] if isinstance(self.context, str) else self.context
        skip = [self.groups] if isinstance(self.groups, str) else []
        self.columns_ = Columns.of(frame, speaker, context, skip, warp=_continuous(self))
        if max(len(self.classes_), len(self.columns_.features)) > _LIMIT:
            raise TractwiseError(
                f"there are {len(self.classes_)} classes and {len(self.columns_.features)} features, but the limit "
                f"for each is {_LIMIT}; check which column is the label"
            )
        tokens, names = self.columns_.read(frame)
        self.preparation_, tokens = Preparation.fit(
            tokens, label, self.columns_.features, self.projection, self.dimensions, fill=self.scorer is not None
        )
        if _continuous(self):
            self._fit_space(tokens, label)
        else:
            self._fit_groups(tokens, label, self._groups(frame, tokens, label, names), names)
        return self

    def predict_proba(self, X: Any, known: Any = None) -> np.ndarray:
        """[token, class]. `known` has a label for each token whose class is already known, and None elsewhere."""
        tokens, _ = self._read(X)
        if not _continuous(self):
            if known is not None:
                raise TractwiseError("known labels need the method 'space'")
            probabilities = np.empty((len(self.classes_), len(tokens)), np.float32).T
            for rows, scores, speaker in self._scores(tokens):
                probabilities[rows] = PARADIGMS.get(self.method, p1)(scores, self.prior_, speaker)
            return probabilities
        inference = self._infer(tokens, known, locate=self.scorer is not None)
        if self.scorer is None:
            return inference.probabilities.astype(np.float32)
        probabilities = np.exp(self.scorer_.log(self.space_.normalised(tokens, inference)))
        given = np.zeros((len(tokens), 1), bool) if known is None else self._known(known, tokens)[:, None] >= 0
        return np.where(given, inference.probabilities, probabilities).astype(np.float32)

    def predict(self, X: Any, known: Any = None) -> np.ndarray:
        """The likeliest class of each token."""
        best = self.predict_proba(X, known).argmax(1)
        return self.classes_[best]

    def transform(self, X: Any) -> np.ndarray:
        """The features as the average training speaker would have said them. No labels are used."""
        tokens, _ = self._read(X)
        if _continuous(self):
            return self.preparation_.undo(self.space_.normalised(tokens, self._infer(tokens, None, locate=True)))
        group = self.group_probabilities(X).to_numpy().argmax(1)
        return self.preparation_.undo(tokens.x - self.shifts_[group[tokens.speaker]])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of `transform`'s columns."""
        check_is_fitted(self)
        projection = self.preparation_.projection
        names = (
            [f"{self.projection}{d}" for d in range(len(projection.share))] if projection else self.columns_.features
        )
        return np.array([str(name) for name in names], object)

    @available_if(_continuous)
    def posterior(self, X: Any, known: Any = None) -> Posterior:
        """Where each speaker of X lies in the space."""
        tokens, names = self._read(X)
        found = self._infer(tokens, known, locate=True)
        return Posterior(names, found.mean, found.covariance, np.array(self.columns_.warps)[found.warp])

    @available_if(lambda self: not _continuous(self))
    def group_probabilities(self, X: Any) -> pd.DataFrame:
        """A row for each speaker of X and a column for each group."""
        tokens, names = self._read(X)
        blocks = [group_probabilities(scores, self.prior_, speaker) for _, scores, speaker in self._scores(tokens)]
        return pd.DataFrame(np.vstack(blocks), index=names, columns=self.group_names_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def checked(self) -> Self:
        """The classifier itself, or an error if its settings make no sense. `fit` starts with this."""
        choices: dict[str, Collection[Any]] = {
            "method": METHODS,
            "covariance": ("full", "diagonal"),
            "projection": (None, *PROJECTIONS),
            "clustering": tuple(_CLUSTERINGS),
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                raise TractwiseError(f"{name} is {getattr(self, name)!r}; choose from {', '.join(map(str, allowed))}")
        for name, least in {"dimensions": 1, "groups": 1, "directions": 0, "shrinkage": 0}.items():
            if isinstance(getattr(self, name), int | float | np.number) and not getattr(self, name) >= least:
                raise TractwiseError(f"{name} is {getattr(self, name)}; it must be at least {least}")
        if self.dimensions and not self.projection:
            raise TractwiseError("dimensions needs a projection, lda or pca")
        if (len(self.context) or self.word_list is not None) and not (_continuous(self) and self.scorer is None):
            raise TractwiseError("context and a word list need the method 'space', with its own scorer")
        return self

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame) and (reset or hasattr(self, "feature_names_in_")):
            if reset and not X.columns.has_duplicates:
                validate_data(self, X, skip_check_array=True)
            return X  # columns are found by name, so new data may order them freely and need no group column
        kind = None if isinstance(self.speaker, int) else "numeric"
        array = validate_data(self, X, reset=reset, dtype=kind, ensure_all_finite=False)
        return pd.DataFrame(array, columns=getattr(self, "feature_names_in_", None), copy=False)

    def _number_labels(self, y: Any) -> np.ndarray:
        if y is None:
            raise ValueError("SpeakerClassifier requires y to be passed, but the target y is None")
        y = y if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
        label, classes = numbered(y, sort=True)
        if (label < 0).any():
            raise TractwiseError(f"{(label < 0).sum()} training labels are missing (NaN); leave those rows out")
        self.classes_ = np.asarray(classes)
        if not all(isinstance(name, str) for name in self.classes_):
            check_classification_targets(np.tile(self.classes_, 3))  # repeated, or they seem a continuous target
        return label

    def _read(self, X: Any) -> tuple[Tokens, list[Any]]:
        check_is_fitted(self)
        tokens, names = self.columns_.read(self._frame(X, reset=False))
        return self.preparation_(tokens), names

    def _fit_space(self, tokens: Tokens, label: np.ndarray) -> None:
        self._word_list()
        self.space_ = Continuous.fit(
            tokens, label, directions=self.directions, smoothing=self.shrinkage, full=self.covariance == "full"
        )
        if self.scorer is not None:
            x = self.space_.normalised(tokens, self.space_.infer(tokens, locate=True))
            speaker = tokens.speaker if self.calibrate else None
            self.scorer_ = Calibrated.fit(self.scorer, x, label, len(self.classes_), speaker)

    def _infer(self, tokens: Tokens, known: Any, locate: bool) -> Inference:
        return self.space_.infer(
            tokens, None if known is None else self._known(known, tokens), self._word_list(), locate
        )

    def _known(self, known: Any, tokens: Tokens) -> np.ndarray:
        known = pd.Series(known, dtype=object)
        check_consistent_length(known, tokens.speaker)
        numbers = np.full(len(known), -1)
        given = (known.notna() & (known != "")).to_numpy()
        numbers[given] = self._class_numbers(known[given], "known labels")
        return numbers

    def _word_list(self) -> np.ndarray | None:
        if self.word_list is None:
            return None
        counts = np.ones(len(self.classes_))
        if not isinstance(self.word_list, str):
            listed, counts = pd.Series(self.word_list, dtype=float), np.zeros_like(counts)
            counts[self._class_numbers(listed.index, "word list")] = listed
        elif self.word_list != "balanced":
            raise TractwiseError(f"word_list is {self.word_list!r}; give 'balanced', or a count for each class")
        if not (np.isfinite(counts).all() and counts.min() >= 0 and counts.any()):
            raise TractwiseError("the word list's counts must be zero or more, and not all zero")
        return counts

    def _class_numbers(self, labels: Any, source: str) -> np.ndarray:
        numbers = pd.Index(self.classes_).get_indexer(labels)
        if (numbers < 0).any():
            stranger, classes = list(labels)[numbers.argmin()], ", ".join(map(str, self.classes_))
            raise TractwiseError(f"{stranger!r} in the {source} is not a class of the training data: {classes}")
        return numbers

    def _groups(self, frame: pd.DataFrame, tokens: Tokens, label: np.ndarray, names: list[Any]) -> Any:
        """The name of each training speaker's group."""
        if self.method == "pooled":
            return np.zeros(len(names), int)
        if isinstance(self.groups, int | np.integer):
            kind = self.representative
            kind = kind if isinstance(kind, str) else list(self._class_numbers(list(kind), "representative vector"))
            vectors = representative_vectors(tokens.x, label, tokens.speaker, kind).sort_index().to_numpy()
            seed = {"seed": self.random_state} if self.clustering == "kmeans" else {}
            return _CLUSTERINGS[self.clustering](vectors, min(self.groups, len(names)), **seed)
        if isinstance(self.groups, str):
            number, values = numbered(column(frame, self.groups))
            own = np.empty(len(names), int)
            own[tokens.speaker] = number
            own[tokens.speaker[own[tokens.speaker] != number]] = -1
        else:
            own, values = numbered(pd.Series(self.groups).reindex(names))
        if own.min() < 0:
            raise TractwiseError(f"the training speaker {names[own.argmin()]!r} needs exactly one group")
        return np.asarray(values)[own]

    def _fit_groups(self, tokens: Tokens, label: np.ndarray, groups: Any, names: list[Any]) -> None:
        number, self.group_names_ = pd.factorize(groups, sort=True)
        self.groups_, self.prior_ = pd.Series(groups, index=names), np.bincount(number) / len(number)
        group, shrinkage = number[tokens.speaker], 1.0 if self.shrinkage is None else self.shrinkage
        cell = np.arange(len(self.prior_) * len(self.classes_)).reshape(len(self.prior_), -1)
        cells = Statistics.of(tokens.x, group * len(self.classes_) + label, cell.size)[cell]
        self.shifts_ = (cells.sum.sum(1) - cells.count @ cells.total().mean) / cells.count.sum(1, keepdims=True)
        self.model_: GroupGaussians | GroupClassifiers = (
            GroupGaussians.fit(tokens.x, label, group, len(names), shrinkage, self.covariance == "full")
            if self.scorer is None
            else GroupClassifiers.fit(self.scorer, tokens.x, label, group, tokens.speaker, shrinkage, self.calibrate)
        )

    def _scores(self, tokens: Tokens) -> Iterator[tuple[Any, np.ndarray, np.ndarray]]:
        """Rows, their scores and their speakers, a block of whole speakers at a time."""
        width = len(self.prior_) * len(self.classes_)
        block = np.unique(np.cumsum(np.bincount(tokens.speaker)) * width // _SCORES, return_inverse=True)[1]
        for rows in members(block[tokens.speaker]):
            span = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows  # a slice is faster
            speaker = tokens.speaker[span]
            yield span, self.model_.scores(tokens.x[span]), speaker - speaker.min()
