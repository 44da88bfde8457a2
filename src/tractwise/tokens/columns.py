"""The roles of the columns of a classifier's X, and their conversion to arrays."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tractwise.errors import TractwiseError
from tractwise.tokens.arrays import TokenArrays

_WARPED = re.compile(r"(?P<feature>.+)@(?P<warp>\d+\.\d+)")


def warped_name(feature: Hashable, warp: float) -> Hashable:
    """Name the column that holds `feature` as measured under a frequency warp."""
    return feature if warp == 1 else f"{feature}@{warp:.3f}"


def factorize(values: pd.Series | np.ndarray, sort: bool = False) -> tuple[np.ndarray, np.ndarray | pd.Index]:
    """Call `pandas.factorize`, which is twice as fast on an array of Python strings as on a column of them."""
    holds_python_strings = getattr(values.dtype, "storage", "") == "python"
    return pd.factorize(np.asarray(values) if holds_python_strings else values, sort=sort)


def column(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    """Return a column, or raise an error that lists those there are."""
    if name not in frame.columns:
        unwarped = [str(other) for other in frame.columns if not _WARPED.fullmatch(str(other))]
        raise TractwiseError(f"there is no column {name!r}; the columns are: {', '.join(unwarped[:40])}")
    return frame[name]


@dataclass(frozen=True)
class ColumnRoles:
    """Which of the training columns is the speaker, which are features, and which are context."""

    speaker: Hashable | None
    features: list[Hashable]
    warps: list[float]  # the frequency warps under which the features are read, starting with 1
    context_levels: dict[Hashable, pd.Index]  # the values seen in each context column

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        speaker: Hashable | None,
        context: Sequence[str],
        *,
        ignore: Sequence[Hashable],
        use_warps: bool,
    ) -> Self:
        """Take every column without another role for a feature. `name@0.900` is `name` under a warp of 0.9."""
        if frame.columns.has_duplicates:
            raise TractwiseError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}; rename one")
        warp_of = {}
        for name in frame.columns:
            match = _WARPED.fullmatch(str(name))
            if match and match["feature"] in frame.columns:
                warp_of[name] = float(match["warp"])
        other_roles = {speaker, *context, *ignore, *warp_of}
        features = [name for name in frame.columns if name not in other_roles]
        if not features:
            raise TractwiseError("no column is left to serve as a feature")
        warps = [1.0, *sorted(set(warp_of.values()))] if use_warps else [1.0]
        return cls(speaker, features, warps, {name: pd.Index(column(frame, name).unique()) for name in context})

    def read(self, frame: pd.DataFrame) -> tuple[TokenArrays, list[Hashable]]:
        """Return the tokens and the names of their speakers. A row without a speaker stands alone, named None."""
        if not len(frame):
            raise TractwiseError("there are no tokens")
        by_warp = self._features(frame)
        speaker, names = self._speakers(frame)
        context = np.empty((len(frame), len(self.context_levels)), int)
        for k, (name, levels) in enumerate(self.context_levels.items()):
            context[:, k] = levels.get_indexer(column(frame, name))
        return TokenArrays(by_warp, speaker, context), names

    def _features(self, frame: pd.DataFrame) -> np.ndarray:
        """Return [warp, token, dim]. A feature without warped columns, such as duration, is the same under all."""
        dtype = np.float64 if len(self.warps) == 1 else np.float32  # warped spectra are large
        by_warp = np.empty((len(self.warps), len(frame), len(self.features)), dtype)
        for x, warp in zip(by_warp, self.warps, strict=True):
            warped = {name: warped_name(name, warp) for name in self.features}
            x[:] = _numbers(frame, [warped[name] if warped[name] in frame else name for name in self.features])
        return by_warp

    def _speakers(self, frame: pd.DataFrame) -> tuple[np.ndarray, list[Hashable]]:
        speaker = np.full(len(frame), -1)
        names: list[Hashable] = []
        if self.speaker is not None:
            speaker, distinct = factorize(column(frame, self.speaker))
            names = list(distinct)
        alone = np.flatnonzero(speaker < 0)
        speaker[alone] = len(names) + np.arange(len(alone))
        return speaker, names + [None] * len(alone)


def _numbers(frame: pd.DataFrame, names: list[Hashable]) -> np.ndarray:
    """Return the columns as numbers [token, column]. They are converted together, as spectra have hundreds."""
    try:
        values = frame[names].to_numpy(float)
    except (KeyError, TypeError, ValueError):  # one at a time, pandas.NA is read and a column at fault is named
        values = np.column_stack([_column_numbers(frame, name) for name in names])
    if np.isinf(values).any():
        name = names[np.isinf(values).any(0).argmax()]
        raise TractwiseError(f"the feature {name!r} holds infinity; mark a missing value as NaN or an empty cell")
    return values


def _column_numbers(frame: pd.DataFrame, name: Hashable) -> np.ndarray:
    cells = column(frame, name)
    try:
        return cells.to_numpy(float, na_value=np.nan)
    except ValueError as error:
        raise TractwiseError(f"the feature {name!r} is not numeric ({error}); drop it, or name it as context") from None
