"""Datasets from tables of measurements: which columns are the label and the features, and in what units."""

import logging
import re
from pathlib import Path

import numpy as np
import pandas as pd

from tractwise.errors import TractwiseError, listing
from tractwise.formats.tables import read_table
from tractwise.tokens.datasets import ClassificationOptions, Dataset

_USUAL_LABELS = ("vowel", "phone", "label", "class")
_USUAL_FEATURES = ("f0", "f1", "f2", "f3")
_NOT_FEATURES = ["start_s", "end_s", "probability"]  # fractional numbers in our own tables that measure no sound
_FREQUENCY_OR_DURATION = re.compile(r"(?i)f\d([_.@ ]?\d+%?)?([_. ]*\(?hz\)?)?|dur(ation)?(_m?s)?")
_LEAST_HERTZ = 30  # a column whose median is lower holds Bark, ERB, logs or normalised values
_UNIT_RATIO = 10  # medians that differ by more than this factor are in different units

log = logging.getLogger("tractwise")


def read_tables(
    train: str | Path | pd.DataFrame,
    test: str | Path | pd.DataFrame | None,
    options: ClassificationOptions,
    known: str | None,
) -> list[Dataset]:
    """Read the training table and any test table, with the same features. `known` is a column of the test table."""
    if options.phones:
        raise TractwiseError("--phones chooses among the phones of a corpus. For a table, remove the other rows.")
    label_columns = [options.label] if options.label else []
    tables = [_read(train, options, [*label_columns, *options.group_columns])]
    if test is not None:
        tables.append(_read(test, options, [known] if known else []))

    label = _label_column(tables[0], options)
    features = options.features
    if not features:
        features = _default_features(tables, label)
        tables = [read_table(table, numeric=features) for table in tables]
        log.warning("Features: %s. Choose others with --features.", listing(features, 40))
    values = _in_logs([table[features].astype(float) for table in tables])
    return [Dataset.of(table, x, label, options) for table, x in zip(tables, values, strict=True)]


def read_as_typed(source: str | Path | pd.DataFrame, options: ClassificationOptions, known: str | None) -> pd.DataFrame:
    """Read the test table again, to be written out: a file's cells stay as they were typed, with any row names."""
    return _read(source, options, [known] if known else [], as_typed=True)


def _read(
    source: str | Path | pd.DataFrame, options: ClassificationOptions, categories: list[str], as_typed: bool = False
) -> pd.DataFrame:
    """Read a table that must have the columns which the options name, and the text columns `categories` as well."""
    labels = [options.label] if options.label else _USUAL_LABELS
    return read_table(
        source,
        required=["speaker", *options.features, *options.context, *categories],
        text=[*labels, *options.context, *categories],
        numeric=[] if as_typed else options.features,
        as_typed=as_typed,
    )


def _label_column(table: pd.DataFrame, options: ClassificationOptions) -> str:
    label = options.label or next((name for name in _USUAL_LABELS if name in table), None)
    if label is None:
        raise TractwiseError(f"Name the column of classes with --label. There are {listing(table.columns, 40)}.")
    if label in (*options.features, *options.context, "speaker"):
        raise TractwiseError(f"{label!r} is the label, so it cannot help to predict. Choose another column.")
    return label


def _default_features(tables: list[pd.DataFrame], label: str) -> list[str]:
    """Choose pitch and F1 to F3 if there are formants, and otherwise every measurement that all the tables have.

    A column of whole numbers is not taken for a measurement, since it may be an id, or a code for the label.
    """
    shared = [name for name in tables[0] if name != label and all(_has_values(table, name) for table in tables)]
    if "f1" in shared and "f2" in shared:
        return [name for name in _USUAL_FEATURES if name in shared]
    numbers = tables[0][shared].select_dtypes("number").drop(columns=_NOT_FEATURES, errors="ignore")
    features = [name for name in numbers if _is_frequency_or_duration(name) or (numbers[name] % 1 > 0).any()]
    if not features:
        raise TractwiseError(f"Name the columns to classify by with --features. There are {listing(shared, 40)}.")
    return features


def _has_values(table: pd.DataFrame, name: str) -> bool:
    return name in table and table[name].notna().any()


def _is_frequency_or_duration(name: str) -> bool:
    return _FREQUENCY_OR_DURATION.fullmatch(str(name)) is not None


def _in_logs(tables: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Take logs of frequencies in Hz and of durations, in place, so that a speaker's scale becomes a shift.

    A zero in such a column means that the value is missing.
    """
    train, test = tables[0], tables[-1]
    for name in filter(_is_frequency_or_duration, train):
        train_median = _median_size(train[name])
        test_median = _median_size(test[name])
        in_hertz = train_median > _LEAST_HERTZ
        far_apart = train_median > _UNIT_RATIO * test_median or test_median > _UNIT_RATIO * train_median
        if in_hertz != (test_median > _LEAST_HERTZ) and far_apart:
            raise TractwiseError(
                f"{name} is about {train_median:.4g} in the training table and {test_median:.4g} in the other. "
                "Give both in the same unit."
            )
        plain_duration = name.lower().startswith("dur") and not (train[name] < 0).any()
        if in_hertz or plain_duration:
            for table in tables:
                table[name] = np.log(table[name].where(table[name] > 0))
    return tables


def _median_size(values: pd.Series) -> float:
    return values[values != 0].abs().median()
