"""A second opinion on labelled tokens: which of them sound like another class?"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tractwise.speakers.shifts import leave_one_out_shifts
from tractwise.speakers.statistics import Statistics
from tractwise.tokens.group_gaussians import GroupGaussians
from tractwise.tokens.missing import impute_labelled
from tractwise.tokens.paradigms import p1

_BACKFITTING_ROUNDS = 3  # between the class means and the speakers' shifts
_SHRINKAGE = 3  # a rare class borrows much of its covariance, so that a stray token cannot stretch it to fit
_TOKENS_AT_ONCE = 20_000


def lookalikes(x: ArrayLike, labels: ArrayLike, speakers: ArrayLike) -> pd.DataFrame:
    """Return probabilities with a row for each token and a column for each class, learnt from these very tokens.

    The speaker's shift, found from their other tokens, is first taken out of each token. Features `x` [token, dim]
    may be missing (NaN).
    """
    features = pd.DataFrame(np.asarray(x, float))
    standardised = ((features - features.mean()) / (features.std(ddof=0) + 1e-12)).to_numpy()
    label, classes = pd.factorize(pd.Series(labels), sort=True)
    speaker, _ = pd.factorize(pd.Series(speakers))

    filled = impute_labelled(standardised, label, speaker)
    shift = np.zeros_like(standardised)
    for _ in range(_BACKFITTING_ROUNDS):
        class_mean = Statistics.of(filled - shift, label, len(classes)).mean[label]
        shift = leave_one_out_shifts(filled - class_mean, speaker)

    one_group = np.zeros_like(label)
    model = GroupGaussians.fit(filled - shift, label, one_group, speakers=1, shrinkage=_SHRINKAGE, full=True)
    blocks = np.array_split(standardised - shift, len(label) // _TOKENS_AT_ONCE + 1)
    return pd.DataFrame(np.vstack([p1(model.scores(block), np.ones(1)) for block in blocks]), columns=classes)
