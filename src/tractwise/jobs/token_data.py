"""DATA, a table or a corpus, as `classify` and `evaluate` hand it to the classifier."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from tractwise.corpus.problems import Problem
from tractwise.corpus.records import Corpus
from tractwise.errors import TractwiseError, listing
from tractwise.formats.read import is_table, read_corpus
from tractwise.formats.tables import read_table
from tractwise.language.phones import vowels_among
from tractwise.tokens.classifier import SpeakerClassifier

Data: TypeAlias = str | Path | pd.DataFrame | Corpus
Names = str | Sequence[str] | None

_LABELS = ("vowel", "phone", "label", "class")
_POSITIVE = re.compile(r"(?i)f\d([_.@ ]?\d+%?)?([_. ]*\(?hz\)?)?|dur(ation)?(_m?s)?")  # these are taken in logs

log = logging.getLogger("tractwise")


class Tokens(NamedTuple):
    """The rows as the user knows them, the classifier's columns X, and the labels y (missing where not given)."""

    table: pd.DataFrame
    X: pd.DataFrame
    y: pd.Series


@dataclass(frozen=True)
class Task:
    """The options that `classify` and `evaluate` share. See `classify`."""

    label: str | None = None
    features: Names = None
    context: Names = None
    groups: int | str = 4
    word_list: str | Mapping[str, float] | None = None
    phones: Names = None
    front_end: str = "mel"
    model: Any = None
    lexicon: Any = None

    def classifier(self, method: str) -> SpeakerClassifier:
        """A classifier that has yet to be fitted. Only `space` hears of the context and the word list."""
        told = {"context": names(self.context), "word_list": _counts(self.word_list)} if method == "space" else {}
        return SpeakerClassifier(method, speaker="speaker", groups=self.groups, **told).checked()

    def read(self, train: Data, test: Data | None = None, known: str | None = None) -> list[Tokens]:
        """The training tokens, then any test tokens, with the same features."""
        sources = [train] if test is None else [train, test]
        for source in sources:
            if isinstance(source, str | Path) and not Path(source).expanduser().exists():
                raise TractwiseError(f"{source} does not exist. Give a CSV table or a corpus.")
        if len({is_table(source) for source in sources}) > 1:
            raise TractwiseError("Give two tables or two corpora. `tractwise measure` makes a table of a corpus.")
        tokens = self._tables(sources, known) if is_table(train) else self._corpora(sources)
        if tokens[0].y.nunique() < 2:
            raise TractwiseError(f"Training needs tokens of two or more classes in {tokens[0].y.name!r}.")
        return tokens

    def _tables(self, sources: list[Any], known: str | None) -> list[Tokens]:
        if self.phones:
            raise TractwiseError("--phones chooses among the phones of a corpus. For a table, remove the other rows.")
        features, context, labels = names(self.features), names(self.context), [self.label] if self.label else _LABELS
        own = [[*names(self.label), *self._group_column], names(known)]
        tables = [
            read_table(
                source,
                required=["speaker", *features, *context, *more],
                text=[*labels, *context, *more],
                numeric=features,
            )
            for source, more in zip(sources, own, strict=False)
        ]
        label = next((name for name in labels if name in tables[0]), None)
        if label is None:
            raise TractwiseError(
                f"Name the column of classes with --label. There are {listing(tables[0].columns, 40)}."
            )
        if label in (*features, *context, "speaker"):
            raise TractwiseError(f"{label!r} is the label, so it cannot help to predict. Choose another column.")
        if not features:
            features = _usual_features(tables, label)
            tables = [read_table(table, numeric=features) for table in tables]
            log.warning("Features: %s. Choose others with --features.", listing(features, 40))
        values = zip(tables, _in_logs([table[features] for table in tables]), strict=True)
        return [self._tokens(table, x, label) for table, x in values]

    def _corpora(self, sources: list[Any]) -> list[Tokens]:
        from tractwise.jobs.labelling import with_phones
        from tractwise.tokens.vectors import FACTS, WARPS, feature_columns, token_table

        if self.features or self.label not in (None, "phone"):
            raise TractwiseError("--features and --label name columns of a table. For a corpus, see --front-end.")
        if strangers := set(names(self.context)) - {"previous", "next", "stress", "word"}:
            raise TractwiseError(
                f"A corpus has no context {listing(strangers)}. Choose previous, next, stress or word."
            )
        tokens = []
        for corpus in [read_corpus(source) for source in sources]:
            problems: list[Problem] = []
            corpus = with_phones(corpus, model=self.model, lexicon=self.lexicon)
            phones = names(self.phones) or None
            if phones == ["vowels"]:
                phones = list(
                    vowels_among(phone.label for utterance in corpus.utterances for phone in utterance.phones)
                )
            table = token_table(
                corpus, front_end=self.front_end, slices=5, duration=True, warps=WARPS, phones=phones, problems=problems
            )
            for kind in dict.fromkeys(problem.problem for problem in problems):
                found = [problem for problem in problems if problem.problem == kind]
                log.warning("%s: %s (%s)", kind.capitalize(), listing(p.recording for p in found), found[0].detail)
            facts = table[FACTS].astype({"stress": "Int64"})
            for name in self._group_column:
                facts[name] = facts["speaker"].map({s: own.get(name) for s, own in corpus.speaker_facts.items()})
            tokens.append(self._tokens(facts, table[feature_columns(table)], "phone"))
        return tokens

    @property
    def _group_column(self) -> list[str]:
        return [self.groups] if isinstance(self.groups, str) else []

    def _tokens(self, table: pd.DataFrame, x: pd.DataFrame, label: str) -> Tokens:
        roles = table.reindex(
            columns=list(dict.fromkeys(["speaker", *names(self.context), *self._group_column, label]))
        )
        roles = roles.astype(object).where(lambda cells: cells.notna() & (cells.astype(str) != ""))
        return Tokens(table, pd.concat([roles.drop(columns=label), x], axis=1), roles[label])


def fit(classifier: SpeakerClassifier, tokens: Tokens, rows: Any = True) -> SpeakerClassifier:
    """Fit to those of `rows` that have a label, without the context columns if the method has no use for them."""
    rows = tokens.y.notna().to_numpy() & rows
    unused = [name for name in tokens.X.select_dtypes(object) if name not in ("speaker", classifier.groups)]
    return classifier.fit(tokens.X[rows].drop(columns=[] if classifier.context else unused), tokens.y[rows])


def names(given: Names) -> list[str]:
    """A list, from a list or from `a,b,c`."""
    parts = given.split(",") if isinstance(given, str) else given or ()
    return list(dict.fromkeys(part.strip() for part in parts if part.strip()))


def _counts(word_list: str | Mapping[str, float] | None) -> Any:
    if not isinstance(word_list, str) or word_list == "balanced":
        return word_list
    try:
        return {name.strip(): float(count) for name, count in (part.rsplit("=", 1) for part in names(word_list))}
    except ValueError:
        raise TractwiseError(f"--word-list is {word_list!r}. Give balanced, or counts such as iy=2,ih=1.") from None


def _usual_features(tables: list[pd.DataFrame], label: str) -> list[str]:
    """Pitch and F1 to F3 if there are formants. Otherwise measurements: whole numbers may be ids, or code the label."""
    shared = [name for name in tables[0] if name != label and all(name in t and t[name].notna().any() for t in tables)]
    if {"f1", "f2"} <= set(shared):
        return [name for name in ("f0", "f1", "f2", "f3") if name in shared]
    numbers = (
        tables[0][shared].select_dtypes("number").drop(columns=["start_s", "end_s", "probability"], errors="ignore")
    )
    if found := [name for name in numbers if _POSITIVE.fullmatch(str(name)) or (numbers[name] % 1 > 0).any()]:
        return found
    raise TractwiseError(f"Name the columns to classify by with --features. There are {listing(shared, 40)}.")


def _in_logs(tables: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Formants in Hz and durations as logs, where a speaker's scale becomes a shift. A zero there means missing."""
    tables = [table.astype(float) for table in tables]
    for name in filter(lambda name: _POSITIVE.fullmatch(str(name)), tables[0]):
        usual = [table[name].mask(table[name] == 0).abs().median() for table in tables]
        if (usual[0] > 30) != (usual[-1] > 30) and (usual[0] > 10 * usual[-1] or usual[-1] > 10 * usual[0]):
            raise TractwiseError(
                f"{name} is about {usual[0]:.4g} in the training table and {usual[-1]:.4g} in the other. "
                "Give both in the same unit."
            )
        if usual[0] > 30 or (name.lower().startswith("dur") and not (tables[0][name] < 0).any()):
            for table in tables:
                table[name] = np.log(table[name].where(table[name] > 0))
    return tables
