import pytest

from tractwise import TractwiseError
from tractwise.language.english import dictionary
from tractwise.language.lexicon import read_lexicon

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
    "a title": "Words for the second study\n\nthe D @\nthe D i\ncafé k a f e\nty t 1",
    "a title and headings": "My lexicon,\nWord,Pronunciation\nthe,D @\nthe,D i\ncafé,k a f e\nty,t 1\n,\n",
    "an extra column": "the\tD @\tDET\nthe\tD i\tDET\ncafé\tk a f e\tN\nty\tt 1\tPRON",
    "a column of glosses": "word;phones;gloss\nthe;D @;\nthe;D i;as in the end\ncafé;k a f e;a bar\nty;t 1;you",
    "row numbers": "1,the,D @\n2,the,D i\n3,café,k a f e\n4,ty,t 1",
    "swapped columns": "D @\tthe\nD i\tthe\nk a f e\tcafé\nt 1\tty",
    "swapped headings": "IPA,id,word\nD @,1,the\nD i,2,the\nk a f e,3,café\nt 1,4,ty",
    "a cell for each phone": "the\tD\t@\nthe\tD\ti\ncafé\tk\ta\tf\te\nty\tt\t1",
    "a line added by hand": "the\tD @\tDET\nthe\tD i\tDET\ncafé\tk a f e\tN\nty t 1",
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
    "text",
    [
        "W AO T ER water\nB AH T ER butter\nF AA DH ER father",
        "water W AO T ER 120\nbutter B AH T ER 35\nfather F AA DH ER 77",
        "water\tW AO T ER\tw O t @\nbutter\tB AH T ER\tb V t @",
    ],
)
def test_columns_that_cannot_be_told_apart_are_refused(make, text):
    with pytest.raises(TractwiseError, match="does not look like a phone|unclear which is which"):
        read_lexicon(make({"l": text}) / "l")


@pytest.mark.parametrize(
    "text", ["phones F OW N Z\nword W ER D", "装 zh uang\n光 g uang\n马 m a214", "[laughter] laughter\na AH\nb B IY"]
)
def test_unusual_entries_are_no_titles(make, text):
    expected = {word: [tuple(phones)] for word, *phones in map(str.split, text.splitlines())}
    assert read_lexicon(make({"l": text}) / "l").entries == expected


@pytest.mark.parametrize("layout", ["{0} {1}", "{0}\t{1}", "{1}\t{0}", "{0},{1},noun", "7;{0};{1}"])
def test_a_sample_of_cmudict_reads_back(make, layout):
    sample = dict(list(dictionary.entries())[::400])
    text = "\n".join(layout.format(word, " ".join(phones)) for word, phones in sample.items())
    assert read_lexicon(make({"l": text}) / "l").entries == {word: [phones] for word, phones in sample.items()}
