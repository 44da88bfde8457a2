"""The confusion matrix."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def confusions(truth: ArrayLike, predicted: ArrayLike, *, percent: bool = False) -> pd.DataFrame:
    """Return a square table with a row for each true class and a column for each predicted one.

    The cells count tokens or, with `percent`, give their share of the row.
    """
    labels = np.concatenate([np.asarray(truth, object), np.asarray(predicted, object)])
    numbers, classes = pd.factorize(labels, sort=True)
    row, column = numbers.reshape(2, -1)
    counts = np.bincount(row * len(classes) + column, minlength=len(classes) ** 2).reshape(len(classes), -1)
    table = pd.DataFrame(counts, pd.Index(classes, name="true"), pd.Index(classes, name="predicted"))
    return 100 * table.div(table.sum(axis=1), axis=0) if percent else table
