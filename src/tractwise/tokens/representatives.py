"""One vector for each speaker (Niyogi §3.7.1), by which speakers are clustered into groups."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from tractwise.errors import TractwiseError
from tractwise.speakers.statistics import Statistics


def representative_vectors(x: Any, labels: Any, speakers: Any, kind: str | Collection[Any] = "offsets") -> pd.DataFrame:
    """A row for each speaker, in order of appearance, from tokens `x` [token, dim].

    `kind` is "tokens" (Eq. 3.2: the mean of all tokens), a list of classes (Eqs. 3.3, 3.4: the mean of their tokens),
    "classes" (Eq. 3.5: the mean of the class means), or "offsets": the mean distance from each token's class, in
    standard deviations, which does not depend on what the speaker happened to say.
    """
    x, (label, classes), (speaker, names) = (
        np.asarray(x, float),
        *(pd.factorize(pd.Series(v)) for v in (labels, speakers)),
    )
    if not isinstance(kind, str):
        rows = classes.isin(list(kind))[label]
        if not rows.any():
            raise TractwiseError(f"no token belongs to {list(kind)}; the classes are {list(classes)}")
        own = Statistics.of(x[rows], speaker[rows], len(names))
        vectors = np.where(own.count[:, None] > 0, own.mean, own.total().mean)
    elif kind == "tokens":
        vectors = Statistics.of(x, speaker, len(names)).mean
    elif kind == "classes":
        cell = np.arange(len(names) * len(classes)).reshape(len(names), -1)
        cells = Statistics.of(x, cell[speaker, label], cell.size)[cell]
        vectors = cells.mean.sum(1) / (cells.count > 0).sum(1, keepdims=True)
    elif kind == "offsets":
        rest = x - Statistics.of(x, label, len(classes)).mean.take(label, 0)
        vectors = speaker_shifts(rest, speaker) / np.sqrt(np.einsum("td,td->d", rest, rest) / len(x) + 1e-12)
    else:
        raise TractwiseError(f"no representative vector {kind!r}; use offsets, tokens, classes or a list of classes")
    return pd.DataFrame(vectors, index=names)


def speaker_shifts(rest: np.ndarray, speaker: np.ndarray, *, leave_out: bool = False) -> np.ndarray:
    """Each speaker's mean of `rest` [token, dim], drawn towards zero if they have few tokens.

    With `leave_out`, the result is [token, dim]: the same from the speaker's other tokens.
    """
    own = Statistics.of(rest, speaker, speaker.max() + 1)
    if leave_out:
        return (own.sum[speaker] - rest) / own.count[speaker, None]
    return own.sum / (own.count[:, None] + 1)
