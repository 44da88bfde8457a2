"""Formants of a lossy tube (Sondhi & Schroeter 1987) whose oral and pharyngeal parts stretch. Units: cm, g, s."""

import numpy as np

SOUND_SPEED = 35000.0
_AIR_DENSITY = 0.00114

# Sondhi & Schroeter's losses. Their names for these are c1, a, b and ω0².
_VISCOUS_LOSS = 4
_WALL_RESISTANCE_PER_MASS = 408
_WALL_RESONANCE_SQUARED = (2 * np.pi * 15) ** 2
_CLOSED_TRACT_RESONANCE_SQUARED = (2 * np.pi * 200) ** 2

_SCAN_STEPS_PER_FORMANT = 30
_SPARE_ROOTS = 2  # losses can change the roots' order, so more are found than are asked for
_NEWTON_STEPS = 50
_DERIVATIVE_STEP_HZ, _LONGEST_STEP_HZ, _TOLERANCE_HZ = 0.01, 100, 1e-3


def formants(areas: np.ndarray, lengths: np.ndarray, count: int = 3, *, lossy: bool = True) -> np.ndarray:
    """Find the lowest resonances [..., count] of tubes whose sections [..., section] run from the glottis to the lips.

    They are complex: frequency + j·bandwidth/2, in Hz. With `lossy=False` the walls are hard and the lips radiate
    nothing. They are roots and not spectral peaks, as the broad F3 of /i/ often makes no peak.
    """
    areas, lengths = np.broadcast_arrays(np.asarray(areas, float), np.asarray(lengths, float))
    roots = _hard_walled_roots(areas, lengths, count + _SPARE_ROOTS, radiation=lossy)
    for n in range(roots.shape[-1]):  # Newton's method, from the hard-walled roots
        for _ in range(_NEWTON_STEPS):
            hz = roots[..., n, None] + np.array([0, _DERIVATIVE_STEP_HZ])
            flow = _glottal_flow(hz, areas, lengths, walls=lossy, radiation=lossy)
            flow /= np.prod(hz[..., None] - roots[..., None, :n], axis=-1)  # divides out the roots already found
            step = _DERIVATIVE_STEP_HZ * flow[..., 0] / (flow[..., 1] - flow[..., 0])
            roots[..., n] -= step * (_LONGEST_STEP_HZ / np.maximum(np.abs(step), _LONGEST_STEP_HZ))
            if np.abs(step).max() < _TOLERANCE_HZ:
                break
    return np.sort(roots)[..., :count]


def stretched(lengths: np.ndarray, pharyngeal_sections: int, factors: np.ndarray) -> np.ndarray:
    """Apply (oral, pharyngeal) stretch `factors` [..., 2] to section lengths, giving [..., section]."""
    factors = np.asarray(factors)
    in_pharynx = np.arange(len(lengths)) < pharyngeal_sections
    return lengths * np.where(in_pharynx, factors[..., 1:], factors[..., :1])


def _hard_walled_roots(areas: np.ndarray, lengths: np.ndarray, count: int, radiation: bool) -> np.ndarray:
    """Scan for the first `count` frequencies [..., count] at which the glottal flow changes sign."""
    steps = np.arange(1, _SCAN_STEPS_PER_FORMANT * (count + 1))
    hz = steps * SOUND_SPEED / (2 * _SCAN_STEPS_PER_FORMANT * lengths.sum(axis=-1, keepdims=True))
    positive = _glottal_flow(hz + 0j, areas, lengths, walls=False, radiation=radiation).real > 0
    same_sign = positive[..., 1:] == positive[..., :-1]
    crossings = np.argsort(same_sign, kind="stable")[..., :count]
    return np.take_along_axis(hz, crossings, axis=-1) + 0j


def _glottal_flow(hz: np.ndarray, areas: np.ndarray, lengths: np.ndarray, walls: bool, radiation: bool) -> np.ndarray:
    """The flow at the glottis [..., frequency] that gives unit flow at the lips: 1 over the transfer function."""
    s = 2j * np.pi * hz
    alpha = np.sqrt(_VISCOUS_LOSS * s) * walls  # viscosity and heat
    yielding = s * _CLOSED_TRACT_RESONANCE_SQUARED / (s * (s + _WALL_RESISTANCE_PER_MASS) + _WALL_RESONANCE_SQUARED)
    beta = yielding * walls + alpha
    propagation = np.sqrt(alpha + s) * np.sqrt(beta + s) / SOUND_SPEED
    unit_impedance = _AIR_DENSITY * SOUND_SPEED * np.sqrt((alpha + s) / (beta + s))

    # The lips radiate into a resistance and an inertance in parallel.
    lip_area = areas[..., -1:]
    resistance = 128 * _AIR_DENSITY * SOUND_SPEED / (9 * np.pi**2 * lip_area)
    inertance = 8 * _AIR_DENSITY / (3 * np.pi * np.sqrt(np.pi * lip_area))
    pressure = s * resistance * inertance / (resistance + s * inertance) * radiation
    flow = np.ones_like(s)

    # Each section's chain matrix carries pressure and flow one step towards the glottis.
    length = np.empty(0)
    for section in reversed(range(areas.shape[-1])):
        if not np.array_equal(length, lengths[..., section, None]):  # most neighbours are equally long
            length = lengths[..., section, None]
            cosh, sinh = np.cosh(propagation * length), np.sinh(propagation * length)
        impedance = unit_impedance / areas[..., section, None]
        pressure, flow = pressure * cosh + impedance * flow * sinh, pressure * sinh / impedance + flow * cosh
    return flow
