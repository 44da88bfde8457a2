"""The accuracies and confusions of several methods of classification on the same tokens."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from tractwise.metrics.confusions import confusions
from tractwise.metrics.significance import bootstrap, mcnemar


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`. Printing it gives a summary."""

    predictions: pd.DataFrame  # a row per labelled token: `speaker`, `true`, and each method's label

    @cached_property
    def accuracy(self) -> pd.DataFrame:
        """A row per method: its accuracy and its gain on the first, with 95% intervals over speakers; McNemar's p."""
        speaker = self.predictions["speaker"]
        right = self.predictions.drop(columns=["speaker", "true"]).eq(self.predictions["true"], axis=0)
        baseline = right.iloc[:, 0]
        rows = []
        for method in right:
            accuracy = bootstrap(right[method], speaker)
            gain = bootstrap(right[method], speaker, baseline)
            rows.append((*accuracy, *gain, mcnemar(right[method], baseline)))
        columns = ["accuracy", "low", "high", "gain", "gain_low", "gain_high", "p"]
        return pd.DataFrame(rows, pd.Index(right.columns, name="method"), columns)

    def confusions(self, method: str | None = None) -> pd.DataFrame:
        """Return counts with a row per true class and a column per predicted one, by default for the best method."""
        return confusions(self.predictions["true"], self.predictions[method or self._best_method])

    @property
    def _best_method(self) -> str:
        return self.accuracy["accuracy"].idxmax()

    def __str__(self) -> str:
        baseline = self.accuracy.index[0]
        lines = [
            f"{len(self.predictions)} tokens of {self.predictions['speaker'].nunique()} held-out speakers",
            f"{'method':8}{'accuracy (95% interval)':27}{'gain on ' + baseline:27}McNemar's p",
        ]
        for row in self.accuracy.itertuples():
            accuracy = f"{row.accuracy:.1%} ({row.low:.1%} to {row.high:.1%})"
            gain = f"{row.gain:+.1%} ({row.gain_low:+.1%} to {row.gain_high:+.1%})"
            if row.Index == baseline:
                lines.append(f"{row.Index:8}{accuracy}")
            else:
                lines.append(f"{row.Index:8}{accuracy:27}{gain:27}{row.p:.2g}")
        return "\n".join([*lines, "", f"Confusions of {self._best_method}:", self.confusions().to_string()])
