"""From cepstra to the vectors that Gaussian states model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tractwise.scorers.parts import Part, Parts, require
from tractwise.scorers.sound import CEPSTRA, cepstral_front_end
from tractwise.speakers.projection import Projection

_LPC_FEATURES = 33  # 16 cepstra, their slopes, and the slope of log power


@dataclass(frozen=True)
class Features:
    """A front end's frames at `offsets` around each frame, spliced side by side and then projected."""

    front_end: str
    offsets: np.ndarray
    projection: Projection

    @property
    def step(self) -> float:
        """Seconds from one frame to the next."""
        return cepstral_front_end(self.front_end).step

    def __call__(self, cepstra: np.ndarray) -> np.ndarray:
        """Return features [frame, feature] for `cepstra` [frame, cepstrum]."""
        return self.projection(splice(cepstra, self.offsets))

    def parts(self) -> dict[str, Part]:
        return {
            "features/front_end": self.front_end,
            "features/splice_offsets": self.offsets,
            "features/mean": self.projection.centre,
            "features/projection": self.projection.matrix,
            "features/variance_shares": self.projection.share,
        }

    @classmethod
    def read(cls, parts: Parts) -> Self:
        front_end = parts.value("features/front_end", str)
        cepstral_front_end(front_end)  # raises KeyError for a name that is not ours
        offsets = parts.array("features/splice_offsets", "offset")
        require(offsets.dtype.kind == "i", "features/splice_offsets")
        parts.sizes["cepstrum"] = _LPC_FEATURES if front_end == "lpc" else CEPSTRA
        parts.sizes["spliced"] = len(offsets) * parts.sizes["cepstrum"]
        projection = Projection(
            parts.array("features/mean", "spliced"),
            parts.array("features/projection", "spliced", "feature"),
            parts.array("features/variance_shares", "share"),
        )
        return cls(front_end, offsets, projection)


def splice(frames: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return [frame, offsets · dim]. The first and last frames stand in for those beyond them."""
    rows = np.arange(len(frames))[:, None] + offsets
    return frames.take(rows, 0, mode="clip").reshape(len(frames), -1)
