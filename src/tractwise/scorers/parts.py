"""The named arrays and values in which a scorer is stored, and the checks that they fit together."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from tractwise.hmm.hmnet import LENGTH, HMnet
from tractwise.hmm.mixtures import Mixtures
from tractwise.speakers.gaussians import Gaussians

Part = np.ndarray | str | int | float | list[str]
Value = TypeVar("Value", str, int, float, list)


class Parts:
    """What was read from a model file. Every method raises KeyError or ValueError if the file is damaged."""

    def __init__(self, parts: Mapping[str, Part]) -> None:
        self._parts = parts
        self.sizes: dict[str, int] = {}  # of each named axis, as first met

    def __contains__(self, name: str) -> bool:
        return name in self._parts

    def value(self, name: str, kind: type[Value]) -> Value:
        """Return a text, number or list."""
        value = self._parts[name]
        if not isinstance(value, kind):
            raise ValueError(f"{name} is no {kind.__name__}")
        return value

    def array(self, name: str, *axes: str) -> np.ndarray:
        """Return an array of finite numbers. Axes that have the same name must have the same size in all arrays."""
        array = self._parts[name]
        if not isinstance(array, np.ndarray):
            raise ValueError(f"{name} is no array")
        require(np.isfinite(array).all(), name)
        for axis, size in zip(axes, array.shape, strict=True):
            require(self.sizes.setdefault(axis, size) == size, name)
        return array

    def positive(self, name: str, *axes: str) -> np.ndarray:
        """Return an array of variances or weights."""
        array = self.array(name, *axes)
        require((array > 0).all(), name)
        return array

    def indices(self, name: str, axis: str, limit: int) -> np.ndarray:
        """Return a vector of whole numbers from 0 to `limit` - 1."""
        array = self.array(name, axis)
        require(array.dtype.kind == "i" and 0 <= array.min() <= array.max() < limit, name)
        return array


def require(condition: bool | np.bool_, name: str) -> None:
    """Raise ValueError unless the part called `name` meets a condition."""
    if not condition:
        raise ValueError(f"{name} does not fit the rest of the model")


def hmnet_parts(net: HMnet) -> dict[str, Part]:
    return {
        "phones": list(net.phones),
        "states/phone": net.centre,
        "states/first_position": net.begin,
        "states/end_position": net.end,
        "states/left_contexts": net.left,
        "states/right_contexts": net.right,
        "states/self_loop": net.loop,
    }


def read_hmnet(parts: Parts) -> HMnet:
    phones = tuple(parts.value("phones", list))
    parts.sizes["phone"] = len(phones)
    self_loop = parts.positive("states/self_loop", "state")
    require((self_loop < 1).all(), "states/self_loop")
    return HMnet(
        phones,
        parts.indices("states/phone", "state", len(phones)),
        parts.indices("states/first_position", "state", LENGTH),
        parts.indices("states/end_position", "state", LENGTH + 1),
        parts.array("states/left_contexts", "state", "phone"),
        parts.array("states/right_contexts", "state", "phone"),
        self_loop,
    )


def mixture_parts(name: str, mixtures: Mixtures) -> dict[str, Part]:
    return {
        f"{name}/means": mixtures.gaussians.mean,
        f"{name}/variances": mixtures.gaussians.variance,
        f"{name}/weights": mixtures.weight,
        f"{name}/states": mixtures.state,
    }


def read_mixtures(parts: Parts, name: str, states: int, dimension_axis: str = "feature") -> Mixtures:
    """Read the mixtures of `states` states, each of which must have some Gaussians, in order."""
    state = parts.indices(f"{name}/states", name, states)
    require((np.diff(state) >= 0).all() and len(np.unique(state)) == states, f"{name}/states")
    means = parts.array(f"{name}/means", name, dimension_axis)
    variances = parts.positive(f"{name}/variances", name, dimension_axis)
    return Mixtures(Gaussians(means, variances), parts.positive(f"{name}/weights", name), state)
