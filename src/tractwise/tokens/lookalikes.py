"""A second opinion on labelled tokens: which of them sound like another class?"""

from typing import Any

import numpy as np
import pandas as pd

from tractwise.speakers.statistics import Statistics
from tractwise.tokens.groups import GroupGaussians
from tractwise.tokens.missing import completed
from tractwise.tokens.paradigms import p1
from tractwise.tokens.representatives import speaker_shifts


def lookalikes(x: Any, labels: Any, speakers: Any) -> pd.DataFrame:
    """Probabilities with a row for each token and a column for each class, from the tokens [token, dim] themselves.

    Each token's speaker is located by their other tokens. Features may be missing (NaN).
    """
    x = pd.DataFrame(np.asarray(x, float))
    x = ((x - x.mean()) / (x.std(ddof=0) + 1e-12)).to_numpy()
    (label, classes), speaker = pd.factorize(pd.Series(labels), sort=True), pd.factorize(pd.Series(speakers))[0]
    filled, shift = completed(x, label, speaker), np.zeros_like(x)
    for _ in range(3):
        centre = Statistics.of(filled - shift, label, len(classes)).mean[label]
        shift = speaker_shifts(filled - centre, speaker, leave_out=True)
    model = GroupGaussians.fit(filled - shift, label, np.zeros_like(label), 1, shrinkage=3, full=True)
    blocks = np.array_split(x - shift, len(x) // 20_000 + 1)
    return pd.DataFrame(np.vstack([p1(model.scores(block), np.ones(1)) for block in blocks]), columns=classes)
