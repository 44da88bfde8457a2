"""Compare the methods on speakers whom they have not met."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tractwise.errors import TractwiseError
from tractwise.formats.output import check_output, write_table
from tractwise.jobs.options import command
from tractwise.jobs.token_data import Data, Names, Task, Tokens, fit, names
from tractwise.metrics.confusions import confusions
from tractwise.metrics.significance import bootstrap, mcnemar
from tractwise.parallel import parallel_map
from tractwise.tokens.paradigms import PARADIGMS


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`. Printing it gives a summary."""

    predictions: pd.DataFrame  # a row per labelled token: `speaker`, `true`, and each method's label

    @cached_property
    def accuracy(self) -> pd.DataFrame:
        """A row per method: its accuracy and its gain on the first, with 95% intervals over speakers; McNemar's p."""
        right = self.predictions.iloc[:, 2:].eq(self.predictions["true"], axis=0)
        speaker, first = self.predictions["speaker"], right.iloc[:, 0]
        rows = [(*bootstrap(r, speaker), *bootstrap(r, speaker, first), mcnemar(r, first)) for _, r in right.items()]
        columns = ["accuracy", "low", "high", "gain", "gain_low", "gain_high", "p"]
        return pd.DataFrame(rows, pd.Index(right.columns, name="method"), columns)

    def confusions(self, method: str | None = None) -> pd.DataFrame:
        """Counts, with a row per true class and a column per predicted one. The default is the best method."""
        return confusions(self.predictions["true"], self.predictions[method or self.accuracy["accuracy"].idxmax()])

    def __str__(self) -> str:
        table, best = self.accuracy, self.accuracy["accuracy"].idxmax()
        lines = [
            f"{len(self.predictions)} tokens of {self.predictions['speaker'].nunique()} held-out speakers",
            f"{'method':8}{'accuracy (95% interval)':27}{'gain on ' + table.index[0]:27}McNemar's p",
        ]
        for method, (accuracy, low, high, gain, least, most, p) in zip(table.index, table.to_numpy(), strict=True):
            change = f"{f'{gain:+.1%} ({least:+.1%} to {most:+.1%})':27}{p:.2g}" if method != table.index[0] else ""
            lines.append(f"{method:8}{f'{accuracy:.1%} ({low:.1%} to {high:.1%})':27}{change}".rstrip())
        return "\n".join([*lines, "", f"Confusions of {best}:", self.confusions().to_string()])


@command
def evaluate(
    source: Data,
    output: str | Path | None = None,
    *,
    methods: Names = ("pooled", "p1", "p2", "p3", "p4", "space"),
    train: Data | None = None,
    folds: int = 5,
    tokens: int | None = None,
    label: str | None = None,
    features: Names = None,
    word_list: str | Mapping[str, float] | None = None,
    context: Names = None,
    groups: int | str = 4,
    phones: Names = None,
    front_end: str = "mel",
    model: Any = None,
    lexicon: Any = None,
) -> Evaluation:
    """Cross-validate by speaker in `folds` parts, or test on `source` what was learnt from `train`.

    With `tokens`, each test speaker is heard in random sets of that many. The folder `output` gets `accuracy.csv`,
    `confusions.csv` and `predictions.csv`. The other arguments are those of `classify`.
    """
    check_output(output, source, train, folder=True)
    task, methods = Task(label, features, context, groups, word_list, phones, front_end, model, lexicon), names(methods)
    if not [task.classifier(method) for method in methods] or folds < 2 or (tokens is not None and tokens < 1):
        raise TractwiseError("Give at least one method, two --folds and one of --tokens.")
    if "space" not in methods and (word_list or context):
        raise TractwiseError("--word-list and --context need space among the --methods.")
    training, test = task.read(source) * 2 if train is None else task.read(train, source)
    if test.y.isna().all():
        raise TractwiseError(f"No test token has a label in {test.y.name!r}. `tractwise classify` needs none.")
    if train is None:
        fold = _folds(test, folds)
        parts = [(fold != k, fold == k) for k in range(fold.max() + 1)]
    else:
        parts = [(np.ones(len(training.y), bool), np.ones(len(test.y), bool))]
    heard = test.X if tokens is None else test.X.assign(speaker=random_sets(test.X["speaker"], tokens))
    predictions = pd.DataFrame({"speaker": test.table["speaker"], "true": test.y} | dict.fromkeys(methods))
    work = partial(_predict, task=task, methods=methods, training=training, test=heard)
    results = parallel_map(work, parts, "Cross-validating") if train is None else map(work, parts)
    for (_, rows), labels in zip(parts, results, strict=True):
        predictions.loc[rows, methods] = labels
    result = Evaluation(predictions[test.y.notna().to_numpy() & np.any([rows for _, rows in parts], 0)])
    if output is not None:
        counts = pd.concat({method: result.confusions(method).stack() for method in methods}, names=["method"])
        write_table(result.accuracy.reset_index(), Path(output, "accuracy.csv"), keep=True)
        write_table(counts.reset_index(name="tokens"), Path(output, "confusions.csv"), keep=True)
        write_table(result.predictions, Path(output, "predictions.csv"), keep=True)
    return result


def random_sets(speaker: pd.Series, size: int) -> pd.Series:
    """New speaker ids that split each speaker's tokens at random into sets of `size`, and one of the remainder."""
    number = pd.factorize(speaker)[0]
    rank = pd.Series(np.random.default_rng(0).random(len(number))).groupby(number).rank().to_numpy(int) - 1
    return pd.Series(number * len(number) + rank // size, speaker.index).where(number >= 0)


def _folds(tokens: Tokens, folds: int) -> np.ndarray:
    """Each row's fold. A row without a speaker could be anyone's, so it is refused."""
    speaker = tokens.X["speaker"]
    if blank := (speaker.isna() & tokens.y.notna()).sum():
        raise TractwiseError(
            f"{blank} labelled rows have no speaker, so they cannot be held out. Fill in or remove them."
        )
    speakers = np.sort(speaker[tokens.y.notna()].unique())
    if len(speakers) < 2:
        raise TractwiseError("Cross-validation needs labelled tokens of two or more speakers.")
    fold = pd.Series(np.random.default_rng(0).permutation(len(speakers)) % folds, speakers)
    return speaker.map(fold).fillna(-1).to_numpy(int)


def _predict(
    part: tuple[np.ndarray, np.ndarray], task: Task, methods: list[str], training: Tokens, test: pd.DataFrame
) -> np.ndarray:
    """Labels [token, method]. The paradigms share one fit."""
    fitted, labels, heard = {}, [], test[part[1]]
    for method in methods:
        kind = "groups" if method in PARADIGMS else method
        if kind not in fitted:
            fitted[kind] = fit(task.classifier(method), training, part[0])
        labels.append(fitted[kind].set_params(method=method).predict(heard))
    return np.column_stack(labels)
