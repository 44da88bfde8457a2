"""The readers of annotation files, each on a conversation whose speakers, times and words are known."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tractwise import TractwiseError, read_corpus
from tractwise.corpus.records import Utterance
from tractwise.formats.annotations.cues import ROOM_S, loosened

EXACT = [("Ann", 1, 2.5, "hello there"), ("Ann", 7, 8.5, "fine thanks"), ("Bob", 3, 6, "how are you")]
# With room at the edges: up to 0.75 s, and no further than the other's talk.
ROUGH = [("Ann", 0.25, 3, "hello there"), ("Bob", 2.5, 6.75, "how are you"), ("Ann", 6.25, 9.25, "fine thanks")]
IN_ORDER = sorted(EXACT, key=lambda turn: turn[1])
SEGMENTS = [{"start": start, "end": end, "text": f" {text}", "speaker": name} for name, start, end, text in IN_ORDER]


@pytest.fixture
def read(make):
    """Read ten seconds of sound, in the folder `s`, with these files beside it."""

    def read(files, **options):
        return read_corpus(make({"s/a.wav": 10} | {f"s/{name}": text for name, text in files.items()}), **options)

    return read


def turns(corpus):
    return [(u.speaker, u.start, u.end, " ".join(u.text)) for u in corpus.utterances]


def said(corpus):
    """Who says each word."""
    pairs = (zip(u.word_speakers or [u.speaker] * len(u.text), u.text, strict=True) for u in corpus.utterances)
    return [pair for utterance in pairs for pair in utterance]


def kinds(corpus):
    return [problem.problem for problem in corpus.problems]


def rows(template, header=""):
    fields = (
        {"n": n, "who": who, "a": a, "b": b, "d": b - a, "A": int(1000 * a), "B": int(1000 * b), "text": text}
        for n, (who, a, b, text) in enumerate(IN_ORDER, 1)
    )
    return header + "".join(template.format(**own) + "\n" for own in fields)


TABLES = {
    "coraal": rows("{n}\t{who}\t{a}\t{text}\t{b}", "Line\tSpkr\tStTime\tContent\tEnTime\n")
    + "4\tAnn\t8.5\t(pause 0.50)\t9\n",
    "praat": rows("{a}\t{who}\t{text}\t{b}", "tmin\ttier\ttext\ttmax\n"),
    "elan with files": rows("{who}\t\t{a}\t{b}\t{d}\t{text}\ta.eaf\tC:/a.eaf", '"#file:///a.wav -- offset: 0"\n\n'),
    "elan in ms": rows("{who}\t\t{A}\t{B}\t{text}"),
    "elan in every unit": rows("{who}\t\t00:00:0{a:.3f}\t{a}\t{A}\t00:00:0{b:.3f}\t{b}\t{B}\t{text}"),
    "elan by columns": "Begin Time - msec\tEnd Time - msec\tDuration - msec\tAnn\tBob\tFile\n"
    "1000\t2500\t1500\thello there\t\ta.eaf\n3000\t6000\t3000\t\thow are you\ta.eaf\n7000\t8500\t1500\tfine thanks\n",
    "exponents": rows("{who}\t{a:e}\t{b:.2E}\t{text}"),
    "totals": rows("{who};{a};{b};{d};{text}") + "Total;11;17;6;\n",
    "two spellings": rows("{who}\t{a}\t{b}\t{text}").replace("Ann\t7", "ann \t7"),
    "numbered rows": rows("{n}\t{who}\t{a}\t{b}\t{text}"),
    "durations": rows("{text},{who},{a},{d}", "Session 12\n\nText,Speaker,Onset (s),Duration (s)\n"),
    "cells of two lines": rows('{who},{a:.1f},{b:.1f},"{text}"').replace("how ", "how\n"),
    "spaces": rows("{who} {a:.1f} {b:.1f} {text}"),
    "audacity with labels": rows("{a}\t{b}\t{who}: {text}\n\\\t100.0\t4000.0"),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_timed_table_gives_its_speakers_and_times(read, table):
    corpus = read({"a.txt": table})
    assert sorted(turns(corpus)) == EXACT and not corpus.problems


ROUGH_FILES = {
    "srt": ("a.srt", rows("{n}\n00:00:0{a:.3f} --> 00:00:0{b:.3f}\n<i>{who}: {text}</i>\n").replace(".", ",")),
    "srt as text": ("a.txt", rows("{n}\n\n00:00:0{a:.3f} --> 00:00:0{b:.3f}\n\n[{who}]: {text}\n")),
    "vtt": (
        "a.en.vtt",
        rows(
            "NOTE checked\nby ear\n\ncue-{n}\n00:0{a:.3f} --> 00:0{b:.3f} align:start\n<v.loud {who}>{text}</v>\n",
            "WEBVTT - a talk\nKind: captions\n\nSTYLE\n::cue {{ color: red }}\n\n",
        ),
    ),
    "ranges": ("a.txt", rows("[00:0{a:.3f} --> 00:0{b:.3f}]  {who}: {text}")),
    "whisperx": ("a.json", json.dumps({"segments": SEGMENTS, "language": "en"})),
    "a list of segments": ("a.wav.json", json.dumps(SEGMENTS)),
    "whisperx tsv": ("a.tsv", rows("{who}\t{A}\t{B}\t{text}", "speaker\tstart\tend\ttext\n")),
    "chat": (
        "a.cha",
        rows("*{who}:\t{text}\n\t. \x15{A}_{B}\x15\n%mor:\tco|x\n\tn|y \x150_1\x15", "@UTF8\n@Begin\n") + "@End\n",
    ),
}


@pytest.mark.parametrize(("name", "text"), ROUGH_FILES.values(), ids=ROUGH_FILES)
def test_rough_times_get_room_where_nobody_else_speaks(read, name, text):
    corpus = read({name: text})
    assert turns(corpus) == ROUGH and not corpus.problems


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps({"text": "x", "segments": [s | {"speaker": "SPEAKER_00"} for s in SEGMENTS]})),
        ("a.json", json.dumps({"chunks": [{"timestamp": [a, b], "text": text} for _, a, b, text in IN_ORDER]})),
        (
            "a.json",
            json.dumps(
                {"transcription": [{"offsets": {"from": a * 1e3, "to": b * 1e3}, "text": t} for _, a, b, t in IN_ORDER]}
            ),
        ),
        ("a.tsv", rows("{A}\t{B}\t{text}", "start\tend\ttext\n")),
    ],
)
def test_one_speakers_cues_that_nearly_touch_are_one_utterance(read, name, text):
    assert turns(read({name: text})) == [("s", 0.25, 9.25, "hello there how are you fine thanks")]


@given(st.lists(st.tuples(st.sampled_from("AB"), st.integers(0, 80), st.integers(0, 12)), min_size=1, max_size=9))
def test_room_never_reaches_into_anothers_cue_and_no_word_is_lost(cues):
    cues = [(who, start / 4, (start + length) / 4) for who, start, length in cues]
    utterances = [Utterance("", "", who, None, a, b, text=(str(n),)) for n, (who, a, b) in enumerate(cues)]
    found = loosened(utterances, 99)
    assert sorted(int(word) for u in found for word in u.text) == list(range(len(cues)))
    for u in found:
        own = [cues[int(word)] for word in u.text]
        first, last = own[0][1], max(end for _, _, end in own)
        assert {who for who, _, _ in own} == {u.speaker} and own == sorted(own, key=lambda cue: cue[1])
        assert first - ROOM_S <= u.start <= first and last <= u.end <= last + ROOM_S
        for who, start, end in cues:
            if who != u.speaker:
                assert min(end, first) <= max(start, u.start) and min(end, u.end) <= max(start, last)


def test_two_people_in_one_cue_and_a_turn_that_goes_on(read):
    text = (
        "1\n0:00:01,0 --> 0:00:03,0\n- ANN: In\n1984\n- BOB: Q&amp;A <laugh>\n\n2\n0:00:03,0 --> 0:00:04,0\n{\\an8}1985"
    )
    expected = [("ANN", "In"), ("ANN", "1984"), ("BOB", "Q&A"), ("BOB", "<laugh>"), ("BOB", "1985")]
    assert said(read({"a.srt": text})) == expected


def test_changes_of_speaker_without_names_are_listed(read):
    corpus = read({"a.srt": "1\n00:00:01,000 --> 00:00:03,000\n- Hi.\n- Hello.\n"})
    assert said(corpus) == [("s", "Hi."), ("s", "Hello.")] and kinds(corpus) == ["no speaker"]


@pytest.mark.parametrize(
    "texts",
    [
        [" \none<00:01.200><c> two</c>", "one two\n ", "one two\nthree<00:03.500><c> four</c>", "three four"],
        ["<u>one</u> two", "one <u>two</u>", "<u>three</u> four", "three <u>four</u>"],
    ],
    ids=["rolling", "highlighted"],
)
def test_captions_that_show_a_line_again_say_it_once(read, texts):
    cues = "".join(f"00:0{n}.000 --> 00:0{n + 1}.000\n{text}\n\n" for n, text in enumerate(texts, 1))
    assert turns(read({"a.vtt": "WEBVTT\n\n" + cues})) == [("s", 0.25, 5.75, "one two three four")]


def test_cues_past_the_audio_are_listed_and_the_rest_is_kept(read):
    segments = [{"start": 8, "end": 30, "text": "yes"}, {"start": 30, "end": 60, "text": "Thanks for watching"}]
    corpus = read({"a.json": json.dumps({"segments": segments})})
    assert turns(corpus) == [("s", 7.25, None, "yes")] and kinds(corpus) == ["past the end"]


def test_chat_keeps_its_marks_and_places_turns_without_bullets_between_the_others(read):
    text = (
        "@Begin\n*CHI:\t<a b> (h)is &-uh xxx . \x151000_2000\x15\n*MOT:\t0 [=! laughs] .\n*MOT:\tso .\n"
        "*CHI:\tone \x155000_6000\x15 two . \x156000_7000\x15\n@End\n"
    )
    corpus = read({"a.cha": text})
    assert [(u.start, u.end, u.text, u.word_speakers) for u in corpus.utterances] == [
        (0.25, 2, ("<a b>", "(h)is", "&-uh", "xxx"), ()),
        (2, 6, ("so", "one"), ("MOT", "CHI")),
        (6, 7.75, ("two",), ()),
    ]


DIALOGUES = [
    "Ann: hello there\nBob: how are you\nAnn: fine",
    "Interview 3\nDate: 3 May\n\nAnn:\nhello\nthere\n\nBob:\thow are you\nANN : fine",
    "[00:00:01] Ann: hello there\n[00:00:03] Bob: how are you\n[00:00:07] Ann: fine",
    "Ann (00:01):\nhello there\n\nBob (00:03):\nhow are you\n\nAnn (00:07):\nfine",
    "Ann  0:01\nhello there\n\nBob  0:03\nhow are you\n\nAnn  0:07\nfine",
    "00:00:01 Ann\nhello there\n00:00:03 Bob\nhow are\n00:00:05\nyou\n00:00:07 Ann\nfine",
    "**Ann:** hello there\n**Bob (laughing):** how are you\n**Ann**: fine",
    "Ann: hello there. Bob: how are you? Ann: fine",
    "Ann\thello there\nBob\thow are\nBob\tyou\nAnn\tfine",
]


@pytest.mark.parametrize("text", DIALOGUES)
def test_turns_without_times_are_one_utterance_that_says_who_says_each_word(read, text):
    (utterance,) = read({"a.txt": text}).utterances
    assert [word.strip(".?") for word in utterance.text] == ["hello", "there", "how", "are", "you", "fine"]
    assert utterance.word_speakers == ("Ann", "Ann", "Bob", "Bob", "Bob", "Ann") and utterance.end is None


@pytest.mark.parametrize(
    "text",
    [
        "Warning: keep out",
        "He said: go\nShe said: no",
        "Please call Stella.\nAsk her to bring these\nthings: six spoons",
        "List 1: heed hid\nList 2: head had",
        "ka: t\nka: p",
        "mata:ri\nmata:ru",
        "A: t",
        "1: heed\n2: hid",
        "9:05\n10:30",
        "At 10:30 we met\nTime: it flies",
        "heed\thid\nheed\thead",
        "Start, end, text\nare three words",
        "9:00 - 9:30 is fine",
    ],
)
def test_speech_with_colons_is_speech(read, text):
    assert said(read({"a.txt": text})) == [("s", word) for word in text.split() if word != "-"]


def test_stamps_before_the_lines_of_one_speaker_are_not_words(read):
    assert turns(read({"a.txt": "0:01\nYeah\n0:03 Right\n0:07 hello there"})) == [
        ("s", 0, None, "Yeah Right hello there")
    ]


def test_numbered_speakers_are_other_people_in_each_recording(read):
    text = "[SPEAKER_00]: hello\n[SPEAKER_01]: hi"
    corpus = read({"a.txt": text, "b.wav": 1, "b.txt": text})
    assert corpus.speaker_names() == ["s/a/SPEAKER_00", "s/a/SPEAKER_01", "s/b/SPEAKER_00", "s/b/SPEAKER_01"]


def test_label_files_of_htk_and_xlabel_give_boundaries(read):
    htk = "0 2000000 ay -1.5 ice -9.0\n2000000 3000000 s\n3000000 4000000 sp\n4000000 5000000 ow oh\n"
    (u,) = read({"a.lab": htk}).utterances
    assert [word[:3] for word in u.words] == [(0, 0.3, "ice"), (0.4, 0.5, "oh")] and u.phone_text == ("ay", "s", "ow")
    (u,) = read({"a.lab": "separator ;\n#\n 0.2 121 pau\n 0.3 121 dh\n 0.4 121 ax; *\n"}).utterances
    assert [phone[:3] for phone in u.phones] == [(0.2, 0.3, "dh"), (0.3, 0.4, "ax")]


def eaf(*tiers, origin=0):
    """An ELAN file of tiers (attributes, annotations), each (id, value, start, end) or (id, value, parent)."""
    slots, body = {}, ""
    for attributes, annotations in tiers:
        body += f"<TIER {attributes}>"
        for id, value, *place in annotations:
            if isinstance(place[0], str) and not place[0].startswith("?"):
                previous = f' PREVIOUS_ANNOTATION="{place[1]}"' if place[1:] else ""
                tag, where = "REF_ANNOTATION", f'ANNOTATION_REF="{place[0]}"{previous}'
            else:
                first, last = (slots.setdefault(time, f"ts{len(slots) + 1}") for time in place)
                tag, where = "ALIGNABLE_ANNOTATION", f'TIME_SLOT_REF1="{first}" TIME_SLOT_REF2="{last}"'
            body += f'<ANNOTATION><{tag} ANNOTATION_ID="{id}" {where}><ANNOTATION_VALUE>{value}</ANNOTATION_VALUE>'
            body += f"</{tag}></ANNOTATION>"
        body += "</TIER>"
    values = {id: "" if isinstance(t, str) else f'TIME_VALUE="{round(1000 * t) - origin}"' for t, id in slots.items()}
    order = "".join(f'<TIME_SLOT TIME_SLOT_ID="{id}" {value}/>' for id, value in values.items())
    header = f'<HEADER><MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/x/a.wav" TIME_ORIGIN="{origin}"/></HEADER>'
    document = f"<ANNOTATION_DOCUMENT>{header}<TIME_ORDER>{order}</TIME_ORDER>{body}</ANNOTATION_DOCUMENT>"
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + document


ANN = [("a1", "hello there", 1, 2.5), ("a2", "fine thanks", 7, 8.5)]
BOB = ('TIER_ID="Bob"', [("a3", "how are you", 3, 6)])
ELAN_FILES = {
    "independent": (eaf(('TIER_ID="Ann"', ANN), BOB, origin=500), []),
    "translated": (
        eaf(('TIER_ID="Ann"', ANN), ('TIER_ID="German" PARENT_REF="Ann"', [("a4", "hallo du", "a1")]), BOB),
        ["German"],
    ),
    "under reference tiers": (
        eaf(
            ('TIER_ID="ref@A" PARTICIPANT="Ann"', [("a1", "x.001", 1, 2.5), ("a2", "x.002", 7, 8.5)]),
            ('TIER_ID="ft@A" PARENT_REF="ref@A"', [("a4", "hallo du", "a1")]),
            ('TIER_ID="tx@A" PARENT_REF="ref@A"', [("a5", "hello there", "a1"), ("a6", "fine thanks", "a2")]),
            ('TIER_ID="B" PARTICIPANT="Bob"', [("a3", "", 3, 6)]),
            (
                'TIER_ID="mot" PARENT_REF="B"',
                [("a9", "you", "a3", "a8"), ("a7", "how", "a3"), ("a8", "are", "a3", "a7")],
            ),
        ),
        ["ref@A", "ft@A"],
    ),
    "with gestures and unaligned words": (
        eaf(
            ('TIER_ID="A-hands" PARTICIPANT="Ann"', [("a4", "wave", 1, 2)]),
            ('TIER_ID="A-Spch" PARTICIPANT="Ann"', ANN),
            ('TIER_ID="words" PARENT_REF="A-Spch"', [("a5", "hello", 1, "?"), ("a6", "there", "?", 2.5)]),
            BOB,
        ),
        ["A-hands", "words"],
    ),
}


@pytest.mark.parametrize(("text", "unused"), ELAN_FILES.values(), ids=ELAN_FILES)
def test_elan_gives_each_participants_transcript_and_lists_the_other_tiers(read, text, unused):
    corpus = read({"a.eaf": text, "a.pfsx": "settings"})
    assert turns(corpus) == EXACT and kinds(corpus) == ["unused tier"] * bool(unused)
    assert all(repr(name) in corpus.problems[0].detail for name in unused)
    assert {tier.name for tier in corpus.recordings["s/a"].tiers} > set(unused)


def test_any_elan_tier_can_be_chosen(read):
    assert turns(read({"a.eaf": ELAN_FILES["translated"][0]}, tiers="German")) == [("s", 1, 2.5, "hallo du")]


def test_elan_tiers_of_words_and_phones_are_boundaries(read):
    phones = [("a3", "AE1", 1, 1.2), ("a4", "T", 1.2, 1.3)]
    tiers = [('TIER_ID="Ann"', [("a1", "at", 1, 1.3)]), ('TIER_ID="words" PARENT_REF="Ann"', [("a2", "at", 1, 1.3)])]
    corpus = read({"a.eaf": eaf(*tiers, ('TIER_ID="phones" PARENT_REF="words"', phones))})
    assert [(u.text, u.phone_text) for u in corpus.utterances] == [(("at",), ("AE1", "T"))] and not corpus.problems


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.srt", "1\n00:00:01,000 --> 00:00:0x\nhi\n", "line 2: expected a start and an end"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nhi\n\n2\nthere\n", "line 6: expected the start"),
        ("a.vtt", "WEBVTT\n\n00:02.000 --> 00:01.000\nhi\n", "line 3: expected an end that is later"),
        ("a.json", '{"segments": [{"start": 0, "end": 1, "te', "cut short"),
        ("a.json", '{"segments": [{"start": NaN, "end": 1, "text": "hi"}]}', "segment 1"),
        ("a.cha", "@Begin\n*CHI hello .\n", "line 2"),
        ("a.eaf", eaf(BOB)[:-30], "Save it again from ELAN"),
        ("a.eaf", eaf(('TIER_ID="x"', [("a1", "hi", "a1")])), "refers to itself"),
        ("a.txt", rows("{a}\t{who}\t{text}\t{b}"), "Add a first line of headings"),
        ("a.tsv", rows("{A}\t{B}\t{text}", "start\tend\ttext\n#N/A\t5\thi\n"), "line 2"),
        ("a.txt", rows("{a}\t{b}\t{text}") + "9\t?\tbye\n", "line 4"),
    ],
)
def test_a_damaged_file_is_named_with_the_place(read, name, text, message):
    with pytest.raises(TractwiseError, match=f"{name}.*{message}"):
        read({name: text})


def test_of_whispers_files_the_timed_one_is_read_unless_the_text_was_corrected(read):
    files = {"a.json": json.dumps({"segments": SEGMENTS}), "a.srt": ROUGH_FILES["srt"][1]}
    corpus = read(files | {"a.txt": "Hello there.\nHow are you?\nFine, thanks."})
    assert turns(corpus) == ROUGH and ["a.srt was not used" in problem.detail for problem in corpus.problems] == [True]
    corpus = read(files | {"a.txt": "Hello Claire."})
    assert turns(corpus) == [("s", 0, None, "Hello Claire.")] and kinds(corpus) == ["unread file"] * 2


def test_every_file_beside_a_recording_is_read_or_listed(read):
    beside = {"a.docx": "x", "a.json": '{"mic": 3}', "a.csv": "word,start,end,f1\nhi,0,1,500", "b.ape": "x"}
    corpus = read(beside | {"a.txt": "hi", "speakers.csv": "name,age", "photo.jpg": "x"})
    assert kinds(corpus) == ["unread file"] * 4 and all(name in str(corpus.problems) for name in beside)


@pytest.mark.parametrize("separator", [" ", "\n"])
def test_a_transcript_far_too_long_for_its_audio_is_refused_at_once(read, separator):
    with pytest.raises(TractwiseError, match="far too short for the 200,000 words"):
        read({"a.txt": f"word{separator}" * 200_000})
