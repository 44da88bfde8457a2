"""The model file: a zip of numpy arrays, and `model.json`, which says how they fit together."""

import dataclasses
import json
import zipfile
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from tractwise.errors import TractwiseError
from tractwise.formats.files import atomic
from tractwise.hmm.hmnet import HMnet
from tractwise.hmm.mixtures import Mixtures
from tractwise.labelling.model import Model
from tractwise.language.lexicon import Lexicon, read_lexicon
from tractwise.scorers.clusters import ClusterModels
from tractwise.scorers.encoder import Encoder
from tractwise.scorers.features import Features
from tractwise.scorers.network import Network
from tractwise.scorers.warps import Warps
from tractwise.speakers.gaussians import Gaussians
from tractwise.speakers.projection import Projection
from tractwise.speakers.space import SpeakerSpace

FORMAT = 1
BUNDLED = Path(__file__).parents[1] / "models"
_PARTS = (ClusterModels, Encoder, Features, Gaussians, HMnet, Mixtures, Model, Network, Projection, SpeakerSpace, Warps)
_MAX_BYTES = 2**32


def load(model: str | Path | Model | None = None, *, lexicon: str | Path | Lexicon | None = None) -> Model:
    """Open a model file, or a bundled model: "english" (the default) or "english-encoder".

    A `lexicon` adds words to the model's own, and replaces its pronunciations of those that it lists.
    """
    if not isinstance(model, Model):
        bundled = {path.stem: path for path in BUNDLED.glob("*.model")}
        path = Path(model).expanduser() if model else bundled["english"]
        path = path if path.is_file() else bundled.get(str(model), path)
        if not path.is_file():
            raise TractwiseError(f"There is no model {model}. Give a model file, or {' or '.join(sorted(bundled))}.")
        status = path.stat()
        model = _read(path.resolve(), status.st_ino, status.st_mtime_ns, status.st_size)
    return model if lexicon is None else dataclasses.replace(model, lexicon=model.lexicon | read_lexicon(lexicon))


def save(model: Model, path: str | Path) -> None:
    """Write the file whole or not at all. The same model always gives the same bytes."""
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        layout = {"format": FORMAT, "model": _written(model, "model", archive)}
        archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(layout, ensure_ascii=False, allow_nan=False))


def _written(part: Any, name: str, archive: zipfile.ZipFile) -> Any:
    if isinstance(part, np.ndarray):
        if part.dtype.kind == "f":
            if not np.isfinite(part).all():
                raise TractwiseError(f"Training gave values that are not numbers in {name}. Check the audio.")
            half = part.clip(-6e4, 6e4).astype(np.float16)
            part = half if (half == part).all() else part.astype(np.float32)
        with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as file:
            np.save(file, np.ascontiguousarray(part))
        return {"array": f"{name}.npy"}
    if isinstance(part, Lexicon):
        return {"lexicon": part.to_json()}
    if isinstance(part, Mapping):
        return {"parts": {key: _written(value, f"{name}/{key}", archive) for key, value in part.items()}}
    if dataclasses.is_dataclass(part):
        fields = {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}
        return {"kind": type(part).__name__} | _written(fields, name, archive)
    return part


@lru_cache(2)
def _read(path: Path, *version: int) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MAX_BYTES:
                raise TractwiseError(f"{path} holds more than the 4 GiB limit for a model.")
            layout = json.loads(archive.read("model.json"))
            if layout["format"] > FORMAT:
                raise TractwiseError(f"{path} has model format {layout['format']}. Upgrade tractwise to open it.")
            model = _rebuilt(layout["model"], archive)
            model.rough  # noqa: B018
            return model
    except TractwiseError:
        raise
    except Exception as error:  # damage can show as almost any error of zipfile, json or numpy
        raise TractwiseError(f"{path} is damaged, or is not a tractwise model. Copy it again, or retrain.") from error


def _rebuilt(layout: Any, archive: zipfile.ZipFile) -> Any:
    if not isinstance(layout, dict):
        return tuple(layout) if isinstance(layout, list) else layout
    if "array" in layout:
        with archive.open(layout["array"]) as file:
            array = np.lib.format.read_array(file)
        return array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array
    if "lexicon" in layout:
        return Lexicon.from_json(layout["lexicon"])
    parts = {key: _rebuilt(value, archive) for key, value in layout["parts"].items()}
    return {kind.__name__: kind for kind in _PARTS}[layout["kind"]](**parts) if "kind" in layout else parts
