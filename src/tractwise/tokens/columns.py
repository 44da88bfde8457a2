"""Which column of X is what, and the arrays that they become."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tractwise.errors import TractwiseError

_WARPED = re.compile(r"(.+)@(\d+\.\d+)")


def warped_name(feature: Hashable, warp: float) -> Hashable:
    """The column that holds `feature` as measured under a frequency warp."""
    return feature if warp == 1 else f"{feature}@{warp:.3f}"


def members(number: np.ndarray) -> list[np.ndarray]:
    """The rows that hold each of the numbers 0, 1, 2..."""
    return np.split(np.argsort(number, kind="stable"), np.cumsum(np.bincount(number))[:-1])


def numbered(values: Any, sort: bool = False) -> tuple[np.ndarray, Any]:
    """`pandas.factorize`, which takes twice as long over a column of Python strings as over their array."""
    return pd.factorize(np.asarray(values) if getattr(values.dtype, "storage", "") == "python" else values, sort=sort)


def column(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    """A column, or an error that lists those there are."""
    if name not in frame.columns:
        found = ", ".join([str(c) for c in frame.columns if not _WARPED.fullmatch(str(c))][:40])
        raise TractwiseError(f"there is no column {name!r}; the columns are: {found}")
    return frame[name]


@dataclass(frozen=True)
class Tokens:
    """Features `versions` [warp, token, dim], the unwarped first; `speaker` [token] and `context` [token, column]."""

    versions: np.ndarray
    speaker: np.ndarray
    context: np.ndarray

    @property
    def x(self) -> np.ndarray:
        return self.versions[0]

    def __len__(self) -> int:
        return len(self.speaker)

    def __getitem__(self, rows: Any) -> "Tokens":
        """Some of the tokens, with their speakers numbered afresh in order of appearance."""
        return Tokens(self.versions[:, rows], pd.factorize(self.speaker[rows])[0], self.context[rows])

    def holding(self, x: np.ndarray) -> "Tokens":
        """The same tokens with other features, [token, dim] or [warp, token, dim]."""
        return replace(self, versions=x if x.ndim == 3 else x[None])


@dataclass(frozen=True)
class Columns:
    """The roles of the training columns. `levels` holds the values seen in each context column."""

    speaker: Hashable | None
    features: list[Hashable]
    warps: list[float]
    levels: dict[Hashable, pd.Index]

    @classmethod
    def of(
        cls, frame: pd.DataFrame, speaker: Hashable | None, context: Sequence[str], skip: Sequence[Any], warp: bool
    ) -> Self:
        """Every column without another role is a feature; `name@0.900` is `name` under a warp of 0.9."""
        if frame.columns.has_duplicates:
            raise TractwiseError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}; rename one")
        found = {name: _WARPED.fullmatch(str(name)) for name in frame.columns}
        warped = {name: float(match[2]) for name, match in found.items() if match and match[1] in found}
        features = [name for name in found if name not in (speaker, *context, *skip) and name not in warped]
        if not features:
            raise TractwiseError("no column is left to serve as a feature")
        levels: dict[Hashable, pd.Index] = {name: pd.Index(column(frame, name).unique()) for name in context}
        return cls(speaker, features, [1.0, *sorted(set(warped.values()))] if warp else [1.0], levels)

    def read(self, frame: pd.DataFrame) -> tuple[Tokens, list[Any]]:
        """The tokens, and the speakers' names. A row without a speaker stands alone, under the name None."""
        if not len(frame):
            raise TractwiseError("there are no tokens")
        versions = np.empty((len(self.warps), len(frame), len(self.features)), float if len(self.warps) == 1 else "f4")
        for version, warp in zip(versions, self.warps, strict=True):
            for d, name in enumerate(self.features):
                version[:, d] = _numbers(frame, warped_name(name, warp) if warped_name(name, warp) in frame else name)
        speaker, names = np.full(len(frame), -1), []
        if self.speaker is not None:
            speaker, seen = numbered(column(frame, self.speaker))
            names = list(seen)
        alone = np.flatnonzero(speaker < 0)
        speaker[alone] = len(names) + np.arange(len(alone))
        context = np.empty((len(frame), len(self.levels)), int)
        for k, (name, levels) in enumerate(self.levels.items()):
            context[:, k] = levels.get_indexer(column(frame, name))
        return Tokens(versions, speaker, context), names + [None] * len(alone)


def _numbers(frame: pd.DataFrame, name: Hashable) -> np.ndarray:
    cells = column(frame, name)
    try:
        values = cells.to_numpy(float, na_value=np.nan)
    except ValueError as error:
        raise TractwiseError(f"the feature {name!r} is not numeric ({error}); drop it, or name it as context") from None
    if np.isinf(values).any():
        raise TractwiseError(f"the feature {name!r} holds infinity; mark a missing value as NaN or an empty cell")
    return values
