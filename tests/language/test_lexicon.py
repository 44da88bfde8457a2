import pytest

from tractwise.corpus.text import split_words
from tractwise.language.lexicon import Lexicon, english, read_lexicon


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("“Don’t!”", "don't"),
        ("café", "cafe"),
        ("cat–shaped", "cat shaped"),
        ("yes...no", "yes no"),
        ("U.S.,", "u.s."),
        ("1984", "nineteen eighty four"),
        ("105", "one hundred and five"),
        ("1,200", "one thousand two hundred"),
        ("21st", "twenty first"),
        ("3.5%", "three point five percent"),
        ("$20", "twenty dollars"),
        ("'80s", "eighties"),
        ("9:05", "nine oh five"),
        ("&", "and"),
        ("42", "four two"),
        ("100", "a hundred"),
        ("250", "two fifty"),
        ("908", "nine oh eight"),
        ("555-0134", "five five five oh one three four"),
        ("1914-1918", "nineteen fourteen to nineteen eighteen"),
        ("$3.50", "three fifty"),
        ("$1", "one dollar"),
        ("0.5", "point five"),
        ("3/4", "three quarters"),
        ("14:30", "two thirty"),
    ],
)
def test_typography_and_numerals(written, spoken):
    lexicon = english()
    assert sum((lexicon.pronunciations(word)[0] for word in spoken.split()), ()) in lexicon.pronunciations(written)


def test_possessives_of_known_words():
    lexicon = Lexicon({"zib": [("Z", "IH1", "B")], "zik": [("Z", "IH1", "K")], "ziz": [("Z", "IH1", "Z")]}, True)
    endings = [lexicon.pronunciations(word)[0][3:] for word in ("Zib’s", "Zik's", "Ziz's")]
    assert endings == [("Z",), ("S",), ("IH0", "Z")]


def test_the_exact_spelling_comes_first_and_only_english_reads_numerals():
    lexicon = Lexicon({"Weg": [("v", "e:", "k")], "weg": [("v", "E", "k")]})
    assert lexicon.pronunciations("Weg,") == [("v", "e:", "k")] and len(lexicon.pronunciations("WEG")) == 2
    assert lexicon.pronunciations("12") == english().pronunciations("[laughs]") == []


def test_nasal_vowels_are_composed_and_aspiration_is_kept(make):
    lexicon = read_lexicon(make({"l": "ta\u0303 tʰ a\u0303"}) / "l")
    assert lexicon.pronunciations("t\u00e3") == lexicon.pronunciations("ta\u0303") == [("tʰ", "\u00e3")]


def test_a_users_entry_replaces_the_bundled_one():
    both = Lexicon.from_json((english() | Lexicon({"TOMATO": [("T", "AA1")]})).to_json())
    assert both.pronunciations("tomato") == [("T", "AA1")] and both.pronunciations("cat") == [("K", "AE1", "T")]


def test_words_keep_their_spelling():
    assert split_words("Well — “it’s\u00a0[long pause] R&D” ...\n") == ("Well", "“it’s", "[long pause]", "R&D”")


def test_a_dropped_g_is_no_name():
    assert english().pronunciations("makin’,") == [("M", "EY1", "K", "IH0", "N")]
    assert english().pronunciations("'thin'") == [("TH", "IH1", "N")]


def test_look_up_never_guesses():
    assert english().pronunciations("blorfing") == []
