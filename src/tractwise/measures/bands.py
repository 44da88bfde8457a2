"""The band of each token's recording, and the problems that narrow bands give."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tractwise.acoustics.band import BandEvidence, find_bands, widest_band
from tractwise.acoustics.formants import NARROW_HZ, Band
from tractwise.corpus.problems import Problem
from tractwise.corpus.tokens import Token
from tractwise.problem_kinds import ProblemKind

_NYQUIST_MARGIN = 0.9  # an edge this near to the sample rate's limit is no news: the rate is a problem of its own


def token_bands(
    tokens: Sequence[Token], evidence: BandEvidence, file_rates: np.ndarray
) -> tuple[list[Band], list[Problem]]:
    """Give each token the band of its recording. Speakers are judged apart, as only one may be on the telephone."""
    by_speaker: dict[str, dict[tuple[Path, int | None], list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, token in enumerate(tokens):
        by_speaker[token.speaker][token.path, token.channel].append(index)

    band_by_index: dict[int, Band] = {}
    problems = []
    for recordings in by_speaker.values():
        indices = np.concatenate(list(recordings.values()))
        ends = np.cumsum([len(own) for own in recordings.values()])
        rates = [int(file_rates[own[0]]) for own in recordings.values()]
        bands = find_bands(evidence.of(indices), np.split(np.arange(len(indices)), ends[:-1]), rates)
        for own, band, rate in zip(recordings.values(), bands, rates, strict=True):
            band_by_index |= dict.fromkeys(own, band)
            if band.lower or band.upper < min(NARROW_HZ, _NYQUIST_MARGIN * widest_band(rate).upper):
                problems.append(_narrow_band(tokens[own[0]], band))
    return [band_by_index[index] for index in range(len(tokens))], problems


def _narrow_band(token: Token, band: Band) -> Problem:
    detail = (
        f"The vowels of {token.speaker} hold sound only from about {band.lower:.0f} to {band.upper:.0f} Hz. "
        "Formants outside that band are missing or flagged. Use the original recording if it has a wider band."
    )
    return Problem(token.recording, ProblemKind.NARROW_BAND, detail)
