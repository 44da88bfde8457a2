import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import tractwise
from tractwise import TractwiseError
from tractwise.labelling.storage import BUNDLED


def test_a_model_opens_whole_and_saves_to_the_same_bytes(tmp_path):
    tractwise.load().save(tmp_path / "a")
    tractwise.load(tmp_path / "a").save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert np.array_equal(tractwise.load(tmp_path / "b").bigram, tractwise.load().bigram)


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b[:9000] + b"12345678" + b[9008:], lambda b: b""]
)
def test_a_damaged_model_is_named(tmp_path, damage):
    (tmp_path / "m").write_bytes(damage((BUNDLED / "english.model").read_bytes()))
    with pytest.raises(TractwiseError, match="m is damaged"):
        tractwise.load(tmp_path / "m")


def test_a_newer_format_and_a_missing_model_are_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "m", "w") as archive:
        archive.writestr("model.json", json.dumps({"format": 99}))
    with pytest.raises(TractwiseError, match="Upgrade"):
        tractwise.load(tmp_path / "m")
    with pytest.raises(TractwiseError, match="no model klingon.*english"):
        tractwise.load("klingon")


def test_nan_is_never_saved(tmp_path):
    with pytest.raises(TractwiseError, match="not numbers"):
        replace(tractwise.load(), bigram=np.full((2, 2), np.nan)).save(tmp_path / "m")
    assert not list(tmp_path.iterdir())
