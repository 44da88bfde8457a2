"""Control characters in users' text are shown, and never obeyed."""

import logging
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tractwise
from tractwise.cli.main import main
from tractwise.terminal import printable

NASTY, SHOWN = "a\x1b[2Jb\rc\x9bd", r"a\x1b[2Jb\rc\x9bd"


@given(st.text())
def test_only_controls_are_changed(text):
    def controls(text):
        return {character for character in text if unicodedata.category(character) == "Cc"} - {"\n", "\t"}

    assert not controls(printable(text))
    assert controls(text) or printable(text) == text


def test_a_notice(caplog):
    logging.getLogger("tractwise").warning("Unknown words, 100%%: %s", NASTY + "%s")
    assert caplog.messages == [f"Unknown words, 100%: {SHOWN}%s"]


@pytest.mark.parametrize("error", [tractwise.TractwiseError(NASTY), OSError(13, "Permission denied", NASTY)])
def test_an_error(monkeypatch, error):
    def fail(**options):
        raise error

    monkeypatch.setitem(vars(tractwise), "score", fail)
    monkeypatch.setattr(sys, "argv", ["tractwise", "score", "a", "b"])
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code.startswith(f"Error: {SHOWN}")


def test_a_result(monkeypatch, capsys):
    monkeypatch.setitem(vars(tractwise), "score", lambda **options: NASTY)
    monkeypatch.setattr(sys, "argv", ["tractwise", "score", "a", "b"])
    with pytest.raises(SystemExit):
        main()
    assert capsys.readouterr().out == f"{SHOWN}\n"
