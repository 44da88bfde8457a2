"""An order for each speaker's tokens that depends only on the tokens themselves.

Both sampling and float32 sums give slightly different results for another order, and the order of a table's rows
should make no difference.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tractwise.indexing import rows_of_each
from tractwise.tokens.arrays import TokenArrays

_SORTED_FEATURES = 3  # tokens are sorted by this many features, and any ties by a hash of all that is known of them


@dataclass(frozen=True)
class RowOrder:
    """Each speaker's rows in that order, and the rows that it cannot tell apart."""

    speaker_rows: list[np.ndarray]
    duplicates: np.ndarray  # the rows that equal another row of the same speaker
    duplicate_set: np.ndarray  # for each of those, a number that it shares with its equals

    @classmethod
    def of(cls, tokens: TokenArrays, known: np.ndarray | None) -> Self:
        """Sort the tokens, given the labels [token] that are `known` in advance."""
        x = tokens.x.astype(np.float32)  # drops the last bits, in which a projection of equal rows may differ
        facts = [*x.T, *tokens.context.T, *([] if known is None else [known])]
        fingerprint = pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(facts))), index=False).to_numpy()
        speaker_rows = rows_of_each(tokens.speaker)
        for rows in speaker_rows:
            if len(rows) > 1:
                rows[:] = rows[np.lexsort([fingerprint[rows], *x[rows, :_SORTED_FEATURES].T])]

        order = np.concatenate(speaker_rows)
        differs = (np.diff(fingerprint[order]) != 0) | (np.diff(tokens.speaker[order]) != 0)
        run = np.cumsum(np.r_[0, differs])  # equal rows are now neighbours
        repeated = np.bincount(run)[run] > 1
        return cls(speaker_rows, order[repeated], np.unique_inverse(run[repeated]).inverse_indices)

    def average_duplicates(self, values: np.ndarray) -> None:
        """Give equal tokens the mean of their `values` [token, column], in place, since neither of them is first."""
        sizes = np.bincount(self.duplicate_set)
        totals = np.zeros((len(sizes), values.shape[1]))
        np.add.at(totals, self.duplicate_set, values[self.duplicates])
        values[self.duplicates] = (totals / sizes[:, None])[self.duplicate_set]
