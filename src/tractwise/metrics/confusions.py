"""What each class is taken for."""

from typing import Any

import numpy as np
import pandas as pd


def confusions(truth: Any, predicted: Any, *, percent: bool = False) -> pd.DataFrame:
    """A square table with a row for each true class and a column for each predicted one: counts, or % of the row."""
    numbers, classes = pd.factorize(np.concatenate([np.asarray(truth, object), np.asarray(predicted, object)]), True)
    true, guess = numbers.reshape(2, -1)
    counts = np.bincount(true * len(classes) + guess, minlength=len(classes) ** 2).reshape(len(classes), -1)
    table = pd.DataFrame(counts, pd.Index(classes, name="true"), pd.Index(classes, name="predicted"))
    return 100 * table.div(table.sum(axis=1), axis=0) if percent else table
