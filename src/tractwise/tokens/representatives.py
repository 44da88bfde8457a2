"""One vector for each speaker (Niyogi §3.7.1), by which speakers are clustered into groups."""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tractwise.errors import TractwiseError
from tractwise.speakers.shifts import speaker_shifts
from tractwise.speakers.statistics import Statistics


def representative_vectors(
    x: ArrayLike, labels: ArrayLike, speakers: ArrayLike, kind: str | Collection[Hashable] = "offsets"
) -> pd.DataFrame:
    """Return a row for each speaker, in order of appearance, from the tokens `x` [token, dim].

    `kind` is one of these:
        "tokens": the mean of all the speaker's tokens (Eq. 3.2).
        a list of classes: the mean of their tokens of those classes (Eqs. 3.3 and 3.4).
        "classes": the mean of their class means (Eq. 3.5).
        "offsets": the mean offset of their tokens from everyone's class means, in standard deviations. Unlike the
            others, it does not depend on what the speaker happened to say.
    """
    x = np.asarray(x, float)
    label, classes = pd.factorize(pd.Series(labels))
    speaker, names = pd.factorize(pd.Series(speakers))
    if not isinstance(kind, str):
        rows = classes.isin(list(kind))[label]
        if not rows.any():
            raise TractwiseError(f"no token belongs to {list(kind)}; the classes are {list(classes)}")
        own = Statistics.of(x[rows], speaker[rows], len(names))
        vectors = np.where(own.count[:, None] > 0, own.mean, own.total().mean)
    elif kind == "tokens":
        vectors = Statistics.of(x, speaker, len(names)).mean
    elif kind == "classes":
        cells = Statistics.by_two_keys(x, speaker, label, (len(names), len(classes)))
        vectors = cells.mean.sum(1) / (cells.count > 0).sum(1, keepdims=True)
    elif kind == "offsets":
        residual = x - Statistics.of(x, label, len(classes)).mean.take(label, 0)
        deviation = np.sqrt(np.einsum("td,td->d", residual, residual) / len(x) + 1e-12)
        vectors = speaker_shifts(residual, speaker) / deviation
    else:
        raise TractwiseError(f"no representative vector {kind!r}; use offsets, tokens, classes or a list of classes")
    return pd.DataFrame(vectors, index=names)
