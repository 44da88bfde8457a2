import numpy as np
import pandas as pd
import pytest

from tractwise.measures.normalisation import normalised

HZ = {"i": (300, 2300, 3000), "a": (750, 1250, 2500), "u": (330, 850, 2300), "ɛ": (560, 1800, 2550)}


def speaker(name, scale=1.0, flag=""):
    rows = [(name, vowel, 1, *(scale * np.array(hz)), flag) for vowel, hz in HZ.items()]
    return pd.DataFrame(rows, columns=["speaker", "vowel", "stress", "f1", "f2", "f3", "flag"])


def normalise(*tables):
    return normalised(pd.concat(tables, ignore_index=True))


@pytest.mark.parametrize("flag", ["overlapped", "recognized; transcript mismatch; F1 jumps"])
def test_rows_known_to_be_wrong_do_not_move_the_others(flag):
    found = normalise(speaker("ann"), speaker("ann", 1.4, flag), speaker("bob", flag=flag))
    pd.testing.assert_frame_equal(found[:4], normalise(speaker("ann")))
    assert found[4:8].notna().all(axis=None) and found[8:].isna().all(axis=None)


@pytest.mark.parametrize("flag", ["recognized", "guessed pronunciation", "F2 unusual"])
def test_other_flagged_rows_count(flag):
    pd.testing.assert_frame_equal(
        normalise(speaker("ann"), speaker("ann", 1.1, flag)), normalise(speaker("ann"), speaker("ann", 1.1))
    )


def test_nearey_values_are_missing_where_they_would_not_be_comparable():
    mostly_without_f3 = speaker("cy").assign(f3=[np.nan, np.nan, 2300, np.nan])
    found = normalise(speaker("ann"), speaker("al", 1.2), speaker("bob").assign(f3=np.nan), mostly_without_f3)
    assert found.f1_nearey[:4].tolist() == pytest.approx(found.f1_nearey[4:8].tolist(), abs=1e-4)
    assert found.f1_nearey[8:].isna().all() and found.f1_lobanov.notna().all()
