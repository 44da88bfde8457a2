import random
import subprocess
import sys

import pytest

from tractwise.corpus.flags import Flag
from tractwise.corpus.text import split_words
from tractwise.language.lexicon import Lexicon, english, lexicon_key, read_lexicon
from tractwise.language.lexicon_file import format_lexicon
from tractwise.language.marks import WordKind, read_words
from tractwise.language.unspaced import split_unspaced

ENGLISH = english()
SIGNS = {Flag.UNSURE_WORD: "?", Flag.OVERLAPPED: "^", Flag.GUESSED_PRONUNCIATION: "!"}


def read(text, lexicon=ENGLISH):
    return read_words(split_words(text), lexicon)


def outline(text, lexicon=ENGLISH):
    """Each spoken word with a sign for each flag, in parentheses if it is optional, and the kind of anything else."""
    items = []
    for word in read(text, lexicon):
        item = lexicon_key(word.spelling) + "".join(SIGNS[flag] for flag in word.flags)
        items.append(word.kind.name if word.kind is not WordKind.SPOKEN else f"({item})" if word.optional else item)
    return " ".join(items)


def ways(text, lexicon=ENGLISH):
    """The pronunciations of the last word, without stress."""
    return {" ".join(phone.rstrip("012") for phone in phones) for phones in read(text, lexicon)[-1].pronunciations}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # FAVE
        ("we (( )) home (())", "we UNCLEAR home UNCLEAR"),
        ("we ((went back)), (( so far )) home", "we (went?) (back?) (so?) (far?) home"),
        ("{NS} we {LG} went", "NOISE we NOISE went"),
        ("we wen- +went *walked", "we UNCLEAR walked?"),
        # CORAAL
        ("we (pause 0.52) went <ts> <clears throat> (laughing)", "we NOISE went NOISE NOISE NOISE"),
        ("so [we were laughing,] yes [<laugh>]", "so (we^) (were^) (laughing^) yes NOISE"),
        (
            "/RD-PLACE-3/, /inaudible/ /??/ /went home/ into/RD-WORK-1/",
            "UNCLEAR UNCLEAR UNCLEAR went? home? into UNCLEAR",
        ),
        # CHAT
        ("*CHI: <we go> [//] we went (.) xxx +... \x15120_950\x15", "we go we went NOISE UNCLEAR"),
        ("&-um &+fr &=coughs he 0is doggie@c 120_950", "um UNCLEAR NOISE he doggie"),
        ("+< <my turn> [>] now [?] no [x 3] [+ bch]", "my^ turn^ now? no no no"),
        ("he runned [: ran] [* m] ⌈oh no⌉ ba:nana↑ ice+cream", "he runned! oh^ no^ banana ice-cream"),
        # Stage directions, and brackets that hold speech
        ("[interviewer nods] (participant laughs)", "NOISE NOISE"),
        ("(laughs) [both laugh] *sighs* ((coughs)) (points at it) yes[laughs]", "NOISE " * 5 + "yes NOISE"),
        ("[inaudible 00:12:05] <unk> ( ) f*** ???", "UNCLEAR UNCLEAR UNCLEAR UNCLEAR UNCLEAR"),
        ("it (the old one) fell(?) [sic] over", "it (the) (old) (one) fell? over"),
        ("ye[ah right] so [then", "(yeah^) (right^) so then^"),
        # Fragments and dashes
        ("s- so ca-, cat th-th-the t-shirt re-read", "UNCLEAR so UNCLEAR cat UNCLEAR the t-shirt re-read"),
        ("well—I so--then yes,no wait...what and/or", "well i so then yes no wait what and or"),
        ("ca— cat s-- no but— yes - no", "UNCLEAR cat UNCLEAR no but yes no"),
        # Things that nobody said
        ("[00:01:23] (1:05) 00:01:23.450 #00:01:23-4# 00:15 --> go", "go"),
        ("Speaker 2: we said: go", "(speaker) (2) we said go"),
        ("at 9:05 (0.5) 2. go", "at (9:05) NOISE (2) go"),
        ("https://example.org/a me@example.org 12/05/2020", "UNCLEAR UNCLEAR UNCLEAR"),
        ("😀 fine😀 :) :D <3 >> = &gt;&gt; <i>so</i> {\\an8} \x1b[31mred\x1b[0m ♪", "fine so red NOISE"),
        # Unlisted words
        ("blorf Blorf's blorf-like sooo hmmmm привет", "blorf! blorf's! blorf-like! sooo hmmmm UNKNOWN"),
    ],
)
def test_marks(text, expected):
    assert outline(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(be)cause", "K AH Z"),
        ("(h)is", "IH Z"),
        ("(a)round", "R AW N D"),
        ("an(d)", "AE N"),
        ("talkin(g)", "T AO K IH N"),
        ("wi(th)", "W IH"),
        ("ta(h)lk", "T AO K"),
        ("'ouse", "AW S"),
        ("the US", "Y UW EH S"),
        ("the US", "AH S"),
        ("the XKCD", "EH K S K EY S IY D IY"),
        ("some NGOs", "EH N JH IY OW Z"),
        ("the NORP", "N AO R P"),
        ("an A4", "EY F AO R"),
        ("at 7pm", "S EH V AH N P IY EH M"),
        ("a@l", "EY"),
        ("mmhmm", "M HH M"),
    ],
)
def test_ways_to_say_a_string(text, expected):
    assert expected in ways(text)


def test_in_a_text_in_capitals_a_listed_word_is_not_spelt_out():
    assert ways("HE SAW IT") == {"IH T"} and "AY T IY" in ways("he works in IT")


def test_repeats_of_repeats_stay_few():
    assert len(read("no" + " [x 99]" * 6)) < 100


def test_places_point_into_the_text():
    text = ("so", "[we went]", "((", "far", "))", "00:01:02", "up—down")
    assert [word.place for word in read_words(text, ENGLISH)] == [0, 1, 1, 3, 6, 6]


def test_a_string_in_the_users_lexicon_is_a_word():
    strings = ["xxx", "ka-", "ta:k", "[a]", "n(o)", "&e", "0ma", "a--b", "/i/", "t>a", "{k"]
    lexicon = Lexicon({string: [("a",)] for string in strings} | {"<noise>": [("spn",)], "tak": [("i",)]})
    words = read(", ".join(strings), lexicon)
    assert [(word.pronunciations, word.flags, word.optional) for word in words] == [((("a",),), (), False)] * 11
    assert outline("<noise> tak- t:ak", lexicon) == "UNCLEAR UNCLEAR UNKNOWN"


def test_only_an_english_lexicon_in_cmudicts_phones_guesses():
    in_ipa = Lexicon({"two": [("t", "u")], "three": [("θ", "ɹ", "i")]})
    german = Lexicon({"du": [("D", "UW1")], "sie": [("Z", "IY1")]})
    unstressed = Lexicon({"two": [("T", "UW")], "three": [("TH", "R", "IY")]})
    assert outline("treet", in_ipa) == outline("zie", german) == "UNKNOWN"
    assert read("treet", unstressed)[0].pronunciations == (("T", "R", "IY", "T"),)
    assert outline("blorf", unstressed) == "UNKNOWN"  # the lexicon has no B


def test_guesses_read_back_as_a_lexicon(tmp_path):
    text = "“Blorf,” blorf’s ZINTLE zintle-like ¿Snérk? frob😀 prob(ab)ly the NORP4 zo:rp #glarb florpin’"
    guessed = [word for word in read(text) if Flag.GUESSED_PRONUNCIATION in word.flags]
    path = tmp_path / "guessed.dict"
    path.write_text(format_lexicon({lexicon_key(word.spelling): word.pronunciations for word in guessed}), "utf-8")
    again = read(text, ENGLISH | read_lexicon(path))
    assert len(guessed) == 11 and not any(word.flags for word in again)
    assert [word.pronunciations for word in again] == [word.pronunciations for word in read(text)]


def test_a_script_without_spaces_is_split_by_the_lexicon():
    lexicon = Lexicon({word: [("a",)] for word in ["東", "東京", "京都", "に", "行く", "TV"]})
    words = read("東京都に「行く」。猫犬TVに", lexicon)
    assert [word.spelling for word in words] == ["東", "京都", "に", "行く", "猫犬", "TV", "に"]
    assert [word.spelling for word in words if word.kind is WordKind.UNKNOWN] == ["猫犬"]


def test_no_split_leaves_fewer_characters_outside_words():
    generator = random.Random(0)

    def least_outside(text, words):
        ways = [least_outside(text[len(word) :], words) for word in words if text.startswith(word)]
        return min([1 + least_outside(text[1:], words), *ways]) if text else 0

    for _ in range(100):
        words = {"".join(generator.choices("あいう", k=generator.randint(1, 3))) for _ in range(4)}
        text = "".join(generator.choices("あいう", k=9))
        pieces = split_unspaced(text, words.__contains__)
        assert "".join(pieces) == text
        assert sum(len(piece) for piece in pieces if piece not in words) == least_outside(text, words)


@pytest.mark.parametrize("lexicon", [ENGLISH, Lexicon({"a": [("a",)], "(": [("b",)]})])
def test_any_text_gives_well_formed_words(lexicon):
    generator = random.Random(0)
    pieces = [*"()[]{}<>/*-—&+@:.,?'’ax0$%²٣é猫😀↫⌈⌉_=\t", *[" "] * 8, "((", "))", "the", "US", "12", "[x 2]", "amp;"]
    for _ in range(1500):
        text = split_words("".join(generator.choices(pieces, k=generator.randint(1, 12))))
        words = read_words(text, lexicon)
        places = [word.place for word in words]
        assert places == sorted(places) and set(places) <= set(range(len(text))), text
        for word in words:
            assert word.spelling and all(word.pronunciations), text
            assert bool(word.pronunciations) == (word.kind is WordKind.SPOKEN), text


def test_the_letter_to_sound_model_is_opened_only_for_an_unlisted_word():
    program = """if True:
        import sys
        opened = []
        sys.addaudithook(lambda event, details: event == "open" and opened.append(str(details[0])))
        from tractwise.language.lexicon import english
        from tractwise.language.marks import read_words
        for text in "the US (laughs) 42", "blorf":
            read_words(text.split(), english())
            print(any(name.endswith(".npz") for name in opened))
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "True"]
