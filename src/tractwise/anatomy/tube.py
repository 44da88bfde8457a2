"""Formants of a lossy tube (Sondhi & Schroeter 1987) whose oral and pharyngeal parts stretch. Units: cm, g, s."""

import numpy as np

SOUND_SPEED, _DENSITY = 35000.0, 0.00114


def formants(areas: np.ndarray, lengths: np.ndarray, count: int = 3, *, lossy: bool = True) -> np.ndarray:
    """The lowest resonances [..., count] of tubes whose sections [..., section] run from the glottis to the lips.

    They are complex: frequency + j·bandwidth/2, in Hz. With `lossy=False` the walls are hard and the lips radiate
    nothing.
    """
    areas, lengths = np.broadcast_arrays(np.asarray(areas, float), np.asarray(lengths, float))
    # Roots, not spectral peaks: the broad F3 of /i/ often makes no peak. Hard-walled roots are real, and seed the rest.
    scan = np.arange(1, 30 * (count + 3)) * SOUND_SPEED / (60 * lengths.sum(-1, keepdims=True))  # 30 to a formant
    sign = _glottal_flow(scan + 0j, areas, lengths, walls=False, radiation=lossy).real > 0
    crossings = np.argsort(sign[..., 1:] == sign[..., :-1], kind="stable")[..., : count + 2]
    roots = np.take_along_axis(scan, crossings, -1) + 0j
    for n in range(count + 2):
        for _ in range(50):
            near = roots[..., n, None] + np.array([0, 0.01])
            flow = _glottal_flow(near, areas, lengths, walls=lossy, radiation=lossy)
            flow /= np.prod(near[..., None] - roots[..., None, :n], -1)  # divides out the roots already found
            step = 0.01 * flow[..., 0] / (flow[..., 1] - flow[..., 0])
            roots[..., n] -= step * (100 / np.maximum(np.abs(step), 100))
            if np.abs(step).max() < 1e-3:
                break
    return np.sort(roots)[..., :count]


def stretched(lengths: np.ndarray, pharyngeal_sections: int, factors: np.ndarray) -> np.ndarray:
    """Section lengths [..., section] after the (oral, pharyngeal) `factors` [..., 2] are applied."""
    factors = np.asarray(factors)
    return lengths * np.where(np.arange(len(lengths)) < pharyngeal_sections, factors[..., 1:], factors[..., :1])


def _glottal_flow(hz: np.ndarray, areas: np.ndarray, lengths: np.ndarray, walls: bool, radiation: bool) -> np.ndarray:
    """The flow at the glottis [..., frequency] that gives unit flow at the lips: 1 over the transfer function."""
    s = 2j * np.pi * hz
    alpha = np.sqrt(4 * s) * walls  # viscosity and heat
    beta = s * (2 * np.pi * 200) ** 2 / (s * (s + 408) + (2 * np.pi * 15) ** 2) * walls + alpha  # yielding walls
    sigma = np.sqrt(alpha + s) * np.sqrt(beta + s) / SOUND_SPEED
    impedance = _DENSITY * SOUND_SPEED * np.sqrt((alpha + s) / (beta + s))
    lips = areas[..., -1:]
    resistance = 128 * _DENSITY * SOUND_SPEED / (9 * np.pi**2 * lips)
    inertance = 8 * _DENSITY / (3 * np.pi * np.sqrt(np.pi * lips))
    pressure, flow = s * resistance * inertance / (resistance + s * inertance) * radiation, np.ones_like(s)
    length = np.empty(0)
    for n in reversed(range(areas.shape[-1])):
        if not np.array_equal(length, lengths[..., n, None]):  # most neighbours are equally long
            length = lengths[..., n, None]
            cosh, sinh = np.cosh(sigma * length), np.sinh(sigma * length)
        z = impedance / areas[..., n, None]
        pressure, flow = pressure * cosh + z * flow * sinh, pressure * sinh / z + flow * cosh
    return flow
