import pytest
from hypothesis import given
from hypothesis import strategies as st

from tractwise import TractwiseError
from tractwise.corpus.records import Interval, Tier
from tractwise.corpus.text import nfc
from tractwise.formats.textgrid import format_textgrid, read_textgrid

AWKWARD = 'he said "no!"\nxmin = 3 [4] <absent>'
TIERS = [
    Tier("José - words", [Interval(0, 0.25, ""), Interval(0.25, 1.125, AWKWARD), Interval(1.125, 2, "tʰã 😀")]),
    Tier("tones", [Interval(0.5, 0.5, "H*")], True),
    Tier("José - words", [Interval(0, 2, "café")]),
]
SHORT = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n1\n<exists>\n1\n"IntervalTier"\n"w"\n0\n1\n2\n'
SHORT += '0\n5e-01\n"café"\n0.5\n1\n""\n'
WORD = [Tier("w", [Interval(0, 0.5, "café"), Interval(0.5, 1, "")])]


@pytest.fixture(scope="module")
def praat():
    return pytest.importorskip("parselmouth").praat.call


def test_praat_opens_what_we_write(praat, make):
    grid = praat("Read from file", str(make({"a.TextGrid": format_textgrid(TIERS, 2)}) / "a.TextGrid"))[0]
    assert [praat(grid, "Get tier name", i) for i in (1, 2, 3)] == [tier.name for tier in TIERS]
    for i, (start, end, label, _) in enumerate(TIERS[0].intervals, 1):
        asked = ("Get start time of interval", "Get end time of interval", "Get label of interval")
        assert [praat(grid, question, 1, i) for question in asked] == [start, end, label]
    assert (praat(grid, "Get time of point", 2, 1), praat(grid, "Get label of point", 2, 1)) == (0.5, "H*")


@pytest.mark.parametrize("layout", ["text", "short text", "chronological text", "binary"])
def test_we_read_what_praat_saves(praat, layout, tmp_path):
    grid = praat("Create TextGrid", 0, 2, "a tones b", "tones")
    for tier in (1, 3):
        praat(grid, "Set tier name", tier, "José - words")
    for time in (0.25, 1.125):
        praat(grid, "Insert boundary", 1, time)
    for tier, index, label in [(1, 2, AWKWARD), (1, 3, "tʰã 😀"), (3, 1, "café")]:
        praat(grid, "Set interval text", tier, index, label)
    praat(grid, "Insert point", 2, 0.5, "H*")
    path = tmp_path / "a.TextGrid"
    praat(grid, f"Save as {layout} file", str(path))
    assert read_textgrid(path).tiers == TIERS
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(TractwiseError, match="a.TextGrid"):
        read_textgrid(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_encodings(make, encoding, line_end):
    text = "\ufeff" * encoding.startswith("utf-16") + SHORT.replace("\n", line_end)
    assert read_textgrid(make({"a.TextGrid": text.encode(encoding)}) / "a.TextGrid").tiers == WORD


@pytest.mark.parametrize(
    "change", [(" = ", "="), ("    ", "\t"), (" \n", "\n"), ("\n", "\n\n"), (" [", "["), (" \n", " ! 2 notes\n")]
)
def test_exporters_space_the_long_layout_as_they_like(make, change):
    assert read_textgrid(make({"a.TextGrid": format_textgrid(WORD, 1).replace(*change)}) / "a.TextGrid").tiers == WORD


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "cut short"),
        (SHORT.replace("0.5", "0,5"), "line 16: expected a number"),
        (SHORT.replace("1\n2\n", "1\n1\n"), "more than its sizes say"),
        (SHORT.replace("1\n2\n", "1\n99999999999\n"), "cut short"),
        (SHORT.replace("TextGrid", "Pitch 1"), "not a TextGrid"),
    ],
)
def test_damage_is_named(make, text, message):
    with pytest.raises(TractwiseError, match=message):
        read_textgrid(make({"a.TextGrid": text}) / "a.TextGrid")


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 9), st.text('ab "!\n[]=1é', min_size=1)), max_size=8))
def test_labels_read_back_and_tiers_have_no_gaps(tmp_path_factory, steps):
    intervals, now = [], 0
    for gap, length, label in steps:
        intervals.append(Interval((now + gap) / 8, (now := now + gap + length) / 8, nfc(label)))
    path = tmp_path_factory.getbasetemp() / "a.TextGrid"
    path.write_text(format_textgrid([Tier("t", intervals)], 20), encoding="utf-8")
    found = read_textgrid(path).tiers[0].intervals
    assert [item for item in found if item.label] == intervals
    assert [item.start for item in found] + [20] == [0] + [item.end for item in found]
