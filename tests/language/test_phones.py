import pytest

from tractwise.language.phones import _PRAAT_VOWELS, fold_timit, stress, strip_stress, to_ipa, vowels_among

TIMIT = """aa ae ah ao aw ax ax-h axr ay b bcl ch d dcl dh dx eh el em en eng epi er ey f g gcl h# hh hv ih ix iy jh k
kcl l m n ng nx ow oy p pau pcl q r s sh t tcl th uh uw ux v w y z zh"""


@pytest.mark.parametrize(
    ("vowels", "others"),
    [
        ("AA1 IY0 ER2 UW", "Y V W N spn"),
        ("AA1 IY0 EH1 UW1 AO1 æ iː a", "Y V ʃ j oov"),
        ("aa iy ax-h axr ux", "y w q epi el pcl"),
        ("iː y ã ˈa aɪ ɚ aɪ̯", "j w tʰ i̯ n̩ ʔ"),
        ("i: I { @ V Q aI 2: O~ e", "S T D N j tS"),
        (r"\as \ae i\:f \o/", r"\sh t"),
    ],
)
def test_vowels_of_any_inventory(vowels, others):
    assert set(vowels_among(f"{vowels} {others}".split())) == set(vowels.split())


def test_stress_is_told_from_tones_and_sampa_digits():
    labels = ["AH0", "ey2", "ˈa", "a1", "2", "N"]
    assert list(map(strip_stress, labels)) == ["AH", "ey", "a", "a1", "2", "N"]
    assert list(map(stress, labels)) == [0, 2, 1, None, None, None]


def test_timits_61_phones_fold_to_39():
    assert len(TIMIT.split()) == 61 and len(set(map(fold_timit, TIMIT.split())) - {""}) == 39


def test_trigraphs_mean_what_they_mean_in_praat():
    praat = pytest.importorskip("parselmouth").praat.call
    grid = praat("Create TextGrid", 0, 1, "a", "")
    praat(grid, "Set interval text", 1, 1, " ".join(_PRAAT_VOWELS))
    praat(grid, "Convert to Unicode")
    assert praat(grid, "Get label of interval", 1, 1).split() == list(map(to_ipa, _PRAAT_VOWELS))
