"""A hidden layer of a pretrained speech encoder of the wav2vec 2.0 family, as input to a network."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from math import prod
from pathlib import Path
from threading import Lock
from typing import Any, Self

import numpy as np

from tractwise.acoustics.spectra import STEP
from tractwise.errors import TractwiseError

DEFAULT_ENCODER = "facebook/wav2vec2-base-960h"
_HOP, _FIELD = 2 * STEP, 400  # samples between the encoder's frames, and under each
_CHUNK, _CONTEXT = 800, 75  # frames: attention is quadratic, so long audio goes through 16 s at a time
_LOADING = Lock()


def require(extra: str) -> None:
    """Say how to install the `neural` or `encoder` extra, if it is missing."""
    for package in {"neural": ["torch"], "encoder": ["torch", "transformers"]}[extra]:
        if find_spec(package) is None:
            raise TractwiseError(f"This needs {package}. In the tractwise clone, run: pip install '.[{extra}]'")


def has_bfloat16() -> bool:
    """Whether the processor multiplies bfloat16 itself, at twice the speed of float32. Elsewhere it is far slower."""
    from llvmlite.binding import get_host_cpu_features

    return bool(get_host_cpu_features().get("avx512bf16"))


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep torch to the calling thread: `parallel_map` shares out the cores, and sums keep one order."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@dataclass(frozen=True)
class Encoder:
    """A name on the Hugging Face hub or a folder, the layer to read, counted from 1, and that layer's width."""

    name: str
    layer: int
    width: int

    @classmethod
    def named(cls, name: str | Path) -> Self:
        """Load an encoder and choose the layer three quarters of the way up, where phones are plainest."""
        folder = Path(name).expanduser()
        name = str(folder.resolve() if folder.is_dir() else name)
        config = _model(name).config
        return cls(name, round(0.75 * config.num_hidden_layers), config.hidden_size)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Float16 [20 ms frame, width] of samples at 16 kHz. Frame t lies on spectral frames 2t and 2t + 1."""
        with _LOADING:
            model = _model(self.name)
            if model.config.hidden_size != self.width or len(model.encoder.layers) < self.layer:
                raise TractwiseError(f"{self.name} is not the encoder that this model was trained on. Restore it.")
            del model.encoder.layers[self.layer :]
        import torch

        count = (len(samples) // STEP + 1) // 2
        features = np.empty((count, self.width), np.float16)
        padded = np.pad(samples.astype(np.float32), ((_FIELD - _HOP) // 2, _FIELD))
        for first in range(0, count, _CHUNK):
            start, stop = max(first - _CONTEXT, 0), min(first + _CHUNK + _CONTEXT, count)
            piece = padded[start * _HOP : (stop - 1) * _HOP + _FIELD]
            with torch.inference_mode(), one_thread():
                standard = torch.from_numpy((piece - piece.mean()) / (piece.std() + 1e-9))
                hidden = model(standard[None].to(model.dtype)).last_hidden_state[0].float()
                rows = torch.nn.functional.layer_norm(hidden, [self.width]).numpy()
            features[first : first + _CHUNK] = rows[first - start :][:_CHUNK]
        return features


@lru_cache(1)
def _model(name: str) -> Any:
    """Weights come only from safetensors files, and no code comes with them."""
    require("encoder")
    import torch
    import transformers

    transformers.logging.set_verbosity_error()  # it would list the weights of the unused output layer
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        if prod(getattr(config, "conv_stride", ())) != _HOP or getattr(config, "add_adapter", False):
            raise TractwiseError(f"{name} is not a speech encoder like wav2vec 2.0, HuBERT or WavLM. Name one that is.")
        model = transformers.AutoModel.from_pretrained(name, use_safetensors=True, trust_remote_code=False)
    except TractwiseError:
        raise
    except Exception as error:  # the hub, the network and the files each fail in their own way
        raise TractwiseError(
            f"Cannot load the encoder {name}: {str(error).strip().partition(chr(10))[0].rstrip('.')}. It must be a "
            "folder or a name on the Hugging Face hub, with safetensors weights; the first use of a name downloads it."
        ) from error
    return model.eval().to(torch.bfloat16 if has_bfloat16() else torch.float32)
