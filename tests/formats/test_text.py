import os
import threading

import pytest

from tractwise import TractwiseError
from tractwise.formats.tables import read_table
from tractwise.formats.text import listing_assumed_encodings, read_text, text_encoding
from tractwise.problem_kinds import ProblemKind

needs_pipes = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("named", [None, "cp1251"])
def test_unicode_is_read_as_unicode_whatever_encoding_is_named(make, caplog, encoding, named):
    with text_encoding(named):
        assert read_text(make({"a.txt": "да\r\ncafe\u0301\r".encode(encoding)}) / "a.txt") == "да\ncafé\n"
    assert not caplog.text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("собака", "cp1251"), ("żółć", "latin2"), ("はい、そう", "shift_jis"), ("hi", "utf-16-le"), ("да", "utf-32")],
)
def test_a_named_encoding_is_used_without_a_warning(make, caplog, text, encoding):
    with text_encoding(encoding):
        assert read_text(make({"a.txt": text.encode(encoding)}) / "a.txt") == text
    assert not caplog.text


def test_a_named_encoding_holds_for_tables_and_ends_with_its_block(make):
    path = make({"t.csv": "speaker,f1\nАня,300\n".encode("cp1251")}) / "t.csv"
    with text_encoding("cp1251"), text_encoding(None):
        assert read_table(path).speaker[0] == "Аня"
    assert read_table(path).speaker[0] == "Àíÿ"


def test_an_assumed_encoding_is_logged_or_listed(make, caplog):
    path = make({"a.txt": "café".encode("cp1252")}) / "a.txt"
    problems = []
    with listing_assumed_encodings("a", problems):
        assert read_text(path) == "café"
    assert [problem[:2] for problem in problems] == [("a", ProblemKind.ASSUMED_ENCODING)] and not caplog.text
    read_text(path)
    for message in (problems[0].detail, caplog.text):
        assert "a.txt" in message and "Windows-1252" in message and "--encoding" in message


@pytest.mark.parametrize("name", ["klingon", "", "base64", "rot13"])
def test_a_name_that_is_no_encoding_is_refused(name):
    with pytest.raises(TractwiseError, match="--encoding is"), text_encoding(name):
        pass


def test_a_file_that_is_not_in_the_named_encoding_is_refused(make):
    with pytest.raises(TractwiseError, match="a.txt is not plain text .* or shift_jis"), text_encoding("shift_jis"):
        read_text(make({"a.txt": "café".encode("cp1252")}) / "a.txt")


@pytest.mark.parametrize("content", ["hi".encode("utf-16-le"), "はい、そう".encode("shift-jis"), rb"{\rtf1 hi}"])
def test_text_that_cannot_be_decoded_is_named(make, content):
    with pytest.raises(TractwiseError, match="a.txt is not plain text.*--encoding"):
        read_text(make({"a.txt": content}) / "a.txt")


def test_escape_codes_and_the_time_bullets_of_chat_are_text(make):
    text = "\x1b[31mred \x150_900\x15"
    assert read_text(make({"a.txt": text}) / "a.txt") == text


@needs_pipes
def test_a_pipe_without_a_writer_is_refused_at_once(tmp_path):
    os.mkfifo(tmp_path / "a.txt")
    with pytest.raises(TractwiseError, match="a.txt is a device or an empty pipe"):
        read_text(tmp_path / "a.txt")


@needs_pipes
def test_a_pipe_with_a_slow_writer_is_read_to_its_end():
    reading, writing = os.pipe()

    def write():
        os.write(writing, b"late")
        os.close(writing)

    threading.Timer(0.05, write).start()
    assert read_text(f"/dev/fd/{reading}") == "late"
    os.close(reading)
