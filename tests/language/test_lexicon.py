import pytest

from tractwise import TractwiseError
from tractwise.corpus.text import split_words
from tractwise.formats.text import read_text
from tractwise.language.lexicon import Lexicon, english, read_lexicon

ENTRIES = {"the": [("D", "@"), ("D", "i")], "café": [("k", "a", "f", "e")], "ty": [("t", "1")]}
DIALECTS = {
    "spaces": "the D @\nthe D i\ncafé k a f e\nty t 1",
    "tabs": "\ufeffthe\tD @\r\nthe\tD i\r\n\r\ncafe\u0301\tk a f e\r\nty\tt 1\r\n",
    "cmudict": ";;; a header\nthe  D @\nthe(2)  D i # before vowels\ncafé  k a f e\nty  t 1\n",
    "kaldi": "the 1 D @\nthe 0.25 D i\ncafé 1 k a f e\nty 1.0 t 1\n",
    "mfa": "the\t0.99\t0.1\t1.0\t1\tD @\nthe\t0.5\t0\t1.1\t0.9\tD i\ncafé\t1\t0\t1\t1\tk a f e\nty\t1\t0.2\t1\t1\tt 1",
    "some probabilities": "the\t0.99\t0.1\t1.0\t1.0\tD @\nthe\tD i\ncafé\tk a f e\nty\tt 1",
    "htk": "the [the] D @\nthe [the] D i\ncafé [] k a f e\nty t 1",
    "quoted": '"word"\t"phones"\n"the"\t"D @"\n"the"\t"D i"\n"café"\t"k a f e"\n"ty"\t"t 1"',
    "csv": 'the,D @\nthe,"D i"\ncafé,k a f e\nty,t 1',
    "windows csv": "the;D @\nthe;D i\ncafé;k a f e\nty;t 1".encode("cp1252"),
}


@pytest.mark.parametrize("name", DIALECTS)
def test_dialects(make, name):
    assert read_lexicon(make({"lexicon": DIALECTS[name]}) / "lexicon").entries == ENTRIES


def test_before_a_tab_a_word_may_hold_spaces(make):
    assert read_lexicon(make({"l": "new york\tn u j O k"}) / "l").entries == {"new york": [("n", "u", "j", "O", "k")]}


def test_sampa_stress_marks_are_not_quotes(make):
    entries = read_lexicon(make({"l": 'ah\t"a:\naha\t"a "h a'}) / "l").entries
    assert entries == {"ah": [('"a:',)], "aha": [('"a', '"h', "a")]}


def test_a_word_without_phones_is_named_by_its_line(make, caplog):
    assert list(read_lexicon(make({"l": "a AH\n\nb\nc S IY"}) / "l").entries) == ["a", "c"]
    assert "line 3 (b)" in caplog.text
    with pytest.raises(TractwiseError, match=r"no phones on line 1 \(a\)"):
        read_lexicon(make({"l": "a\nb\nc"}) / "l")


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


@pytest.mark.parametrize("content", ["hi".encode("utf-16-le"), "はい、そう".encode("shift-jis"), rb"{\rtf1 hi}"])
def test_text_that_cannot_be_decoded_is_named(make, content):
    with pytest.raises(TractwiseError, match="a.txt is not plain text"):
        read_text(make({"a.txt": content}) / "a.txt")
