from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tractwise.corpus.records import Interval
from tractwise.metrics.edits import boundary_errors, count_edits, count_errors_with_optional

SYMBOLS = st.lists(st.sampled_from(["a", "b", "ab", "ɑ"]), max_size=9).map(tuple)


@cache
def distance(a, b):
    if not a or not b:
        return len(a) + len(b)
    return min(distance(a[1:], b) + 1, distance(a, b[1:]) + 1, distance(a[1:], b[1:]) + (a[0] != b[0]))


@given(SYMBOLS, SYMBOLS)
def test_edits_agree_with_the_recurrence(reference, hypothesis):
    edits = count_edits(reference, hypothesis)
    assert edits.errors == distance(reference, hypothesis)
    assert len(reference) - edits.deletions + edits.insertions == len(hypothesis)


@cache
def sclite_cost_and_errors(a, b):
    """Try every first step. The symbol "a" is optional."""
    steps = []
    if a:
        steps.append(((2, 0) if a[0] == "a" else (3, 1), a[1:], b))
    if b:
        steps.append(((3, 1), a, b[1:]))
    if a and b:
        steps.append(((0, 0) if a[0] == b[0] else (4, 1), a[1:], b[1:]))
    totals = [(step, sclite_cost_and_errors(*rest)) for step, *rest in steps]
    return min(((step[0] + rest[0], step[1] + rest[1]) for step, rest in totals), default=(0, 0))


@given(SYMBOLS, SYMBOLS)
def test_optional_deletions_agree_with_the_recurrence(reference, hypothesis):
    assert count_errors_with_optional(reference, hypothesis, "a") == sclite_cost_and_errors(reference, hypothesis)[1]


def test_a_shared_boundary_counts_once_and_an_insertion_not_at_all():
    reference = [Interval(0, 1, "a"), Interval(1, 2, "b"), Interval(3, 4, "c")]
    hypothesis = [Interval(0.1, 1.2, "a"), Interval(1.2, 2.3, "b"), Interval(2.3, 2.6, "x"), Interval(2.6, 4, "c")]
    assert boundary_errors(reference, hypothesis) == pytest.approx([0.1, 0.2, 0.3, -0.4, 0])
