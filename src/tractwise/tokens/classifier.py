"""The scikit-learn estimator: a front that checks settings and tables, and leaves the work to one of two models."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from tractwise.errors import TractwiseError
from tractwise.tokens.arrays import TokenArrays
from tractwise.tokens.columns import ColumnRoles, column
from tractwise.tokens.group_model import (
    CLUSTERINGS,
    GroupModel,
    groups_by_clustering,
    groups_from_column,
    groups_from_mapping,
)
from tractwise.tokens.labels import WordList, class_numbers, number_known_labels, number_labels, word_list_counts
from tractwise.tokens.paradigms import PARADIGMS, p1
from tractwise.tokens.preprocessing import PROJECTIONS, Preprocessing
from tractwise.tokens.space_model import Inference, SpaceModel

Table: TypeAlias = pd.DataFrame | ArrayLike

METHODS = ("space", "pooled", *PARADIGMS)
_MOST_CLASSES_OR_FEATURES = 1000  # more than this is a sign that the wrong column was taken for the label


class Posterior(NamedTuple):
    """Where speakers lie: z has `mean` [speaker, direction] and `covariance`, after the frequency `warp` [speaker]."""

    speakers: list[Hashable]
    mean: np.ndarray
    covariance: np.ndarray
    warp: np.ndarray


def _uses_space(classifier: "SpeakerClassifier") -> bool:
    return classifier.method == "space"


def _uses_groups(classifier: "SpeakerClassifier") -> bool:
    return not _uses_space(classifier)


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
    directions : the number of directions in the speaker space (None: chosen on held-out training speakers).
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
        scorer: BaseEstimator | None = None,
        calibrate: bool = True,
        shrinkage: float | None = None,
        groups: int | str | Mapping[Hashable, Hashable] | pd.Series = 4,
        representative: str | Collection[Hashable] = "offsets",
        clustering: str = "kmeans",
        directions: int | None = None,
        context: Sequence[str] = (),
        word_list: WordList | None = None,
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

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Learn from the tokens X and their labels y."""
        self.check_settings()
        frame = self._frame(X, reset=True)
        label, self.classes_ = number_labels(y)
        check_consistent_length(frame, label)
        self.columns_ = self._column_roles(frame)
        tokens, speaker_names = self.columns_.read(frame)
        self.preprocessing_, tokens = Preprocessing.fit(
            tokens,
            label,
            self.columns_.features,
            projection=self.projection,
            dimensions=self.dimensions,
            always_impute=self.scorer is not None,
        )
        full = self.covariance == "full"
        if _uses_space(self):
            word_list_counts(self.word_list, self.classes_)  # a mistake in it is named before the long fit
            self.space_ = SpaceModel.fit(tokens, label, directions=self.directions, smoothing=self.shrinkage, full=full)
            if self.scorer is not None:
                self.space_ = self.space_.with_classifier(self.scorer, tokens, label, calibrate=self.calibrate)
        else:
            groups = self._speaker_groups(frame, tokens, label, speaker_names)
            shrinkage = 1.0 if self.shrinkage is None else self.shrinkage
            self.groups_ = pd.Series(groups, index=speaker_names)
            self.group_model_ = GroupModel.fit(
                tokens, label, groups, shrinkage=shrinkage, full=full, template=self.scorer, calibrate=self.calibrate
            )
        return self

    def predict_proba(self, X: Table, known: ArrayLike | None = None) -> np.ndarray:
        """Return probabilities [token, class]. `known` holds any labels that are known already, and None elsewhere."""
        tokens, _ = self._read(X)
        if _uses_space(self):
            word_list = word_list_counts(self.word_list, self.classes_)
            return self.space_.probabilities(tokens, self._known(known, tokens), word_list).astype(np.float32)
        if known is not None:
            raise TractwiseError("known labels need the method 'space'")
        return self.group_model_.probabilities(tokens, p1 if self.method == "pooled" else PARADIGMS[self.method])

    def predict(self, X: Table, known: ArrayLike | None = None) -> np.ndarray:
        """Return the likeliest class of each token."""
        best = self.predict_proba(X, known).argmax(1)
        return self.classes_[best]

    def transform(self, X: Table) -> np.ndarray:
        """Return the features [token, dim] as the average training speaker would have said them. No labels are used."""
        tokens, _ = self._read(X)
        if _uses_space(self):
            normalised = self.space_.normalised(self._locate(tokens, known=None), tokens.speaker)
        else:
            normalised = self.group_model_.normalised(tokens)
        return self.preprocessing_.to_user_units(normalised)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return the names of the columns that `transform` gives."""
        check_is_fitted(self)
        projection = self.preprocessing_.projection
        if projection:
            return np.array([f"{self.projection}{d}" for d in range(len(projection.share))], object)
        return np.array([str(name) for name in self.columns_.features], object)

    @available_if(_uses_space)
    def posterior(self, X: Table, known: ArrayLike | None = None) -> Posterior:
        """Return where each speaker of X lies in the speaker space."""
        tokens, speaker_names = self._read(X)
        inference = self._locate(tokens, known)
        warp = np.array(self.columns_.warps)[inference.warp]
        return Posterior(speaker_names, inference.z_mean, inference.z_covariance, warp)

    @available_if(_uses_groups)
    def group_probabilities(self, X: Table) -> pd.DataFrame:
        """Return a table with a row for each speaker of X and a column for each group."""
        tokens, speaker_names = self._read(X)
        return pd.DataFrame(self.group_model_.group_probabilities(tokens), speaker_names, self.group_model_.names)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def check_settings(self) -> None:
        """Raise an error if the settings make no sense. `fit` starts with this."""
        choices: dict[str, Collection[str | None]] = {
            "method": METHODS,
            "covariance": ("full", "diagonal"),
            "projection": (None, *PROJECTIONS),
            "clustering": CLUSTERINGS,
        }
        for name, allowed in choices.items():
            value = getattr(self, name)
            if value not in allowed:
                raise TractwiseError(f"{name} is {value!r}; choose from {', '.join(map(str, allowed))}")
        for name, least in {"dimensions": 1, "groups": 1, "directions": 0, "shrinkage": 0}.items():
            value = getattr(self, name)
            if isinstance(value, int | float | np.number) and not value >= least:
                raise TractwiseError(f"{name} is {value}; it must be at least {least}")
        if self.dimensions and not self.projection:
            raise TractwiseError("dimensions needs a projection, lda or pca")
        has_prior_knowledge = len(self.context) > 0 or self.word_list is not None
        if has_prior_knowledge and (_uses_groups(self) or self.scorer is not None):
            raise TractwiseError("context and a word list need the method 'space', with its own scorer")

    def _frame(self, X: Table, reset: bool) -> pd.DataFrame:
        """Validate X as scikit-learn expects, and return it as a table. `reset` records its columns, as in `fit`."""
        if isinstance(X, pd.DataFrame) and (reset or hasattr(self, "feature_names_in_")):
            if reset and not X.columns.has_duplicates:
                validate_data(self, X, skip_check_array=True)
            return X  # columns are found by name, so new data may order them freely and need no group column
        dtype = None if isinstance(self.speaker, int) else "numeric"
        array = validate_data(self, X, reset=reset, dtype=dtype, ensure_all_finite=False)
        return pd.DataFrame(array, columns=getattr(self, "feature_names_in_", None), copy=False)

    def _column_roles(self, frame: pd.DataFrame) -> ColumnRoles:
        speaker = self.speaker
        if speaker == "auto":
            speaker = "speaker" if "speaker" in frame else None
        context = [self.context] if isinstance(self.context, str) else self.context
        group_column = [self.groups] if isinstance(self.groups, str) else []
        roles = ColumnRoles.of(frame, speaker, context, ignore=group_column, use_warps=_uses_space(self))
        if max(len(self.classes_), len(roles.features)) > _MOST_CLASSES_OR_FEATURES:
            raise TractwiseError(
                f"there are {len(self.classes_)} classes and {len(roles.features)} features, but the limit "
                f"for each is {_MOST_CLASSES_OR_FEATURES}; check which column is the label"
            )
        return roles

    def _speaker_groups(
        self, frame: pd.DataFrame, tokens: TokenArrays, label: np.ndarray, speaker_names: list[Hashable]
    ) -> np.ndarray:
        """Return the name of each training speaker's group, in whichever way `groups` gives them."""
        if self.method == "pooled":
            return np.zeros(len(speaker_names), int)
        if isinstance(self.groups, str):
            return groups_from_column(column(frame, self.groups), tokens.speaker, speaker_names)
        if not isinstance(self.groups, int | np.integer):
            return groups_from_mapping(self.groups, speaker_names)
        representative: str | list[int]
        if isinstance(self.representative, str):
            representative = self.representative
        else:
            representative = list(class_numbers(self.representative, self.classes_, "representative vector"))
        return groups_by_clustering(
            tokens,
            label,
            int(self.groups),
            representative=representative,
            clustering=self.clustering,
            seed=self.random_state,
        )

    def _read(self, X: Table) -> tuple[TokenArrays, list[Hashable]]:
        """Return new tokens, preprocessed, and the names of their speakers."""
        check_is_fitted(self)
        tokens, speaker_names = self.columns_.read(self._frame(X, reset=False))
        return self.preprocessing_(tokens), speaker_names

    def _known(self, known: ArrayLike | None, tokens: TokenArrays) -> np.ndarray | None:
        if known is None:
            return None
        numbers = number_known_labels(known, self.classes_)
        check_consistent_length(numbers, tokens.speaker)
        return numbers

    def _locate(self, tokens: TokenArrays, known: ArrayLike | None) -> Inference:
        word_list = word_list_counts(self.word_list, self.classes_)
        return self.space_.infer(tokens, self._known(known, tokens), word_list, locate=True)
