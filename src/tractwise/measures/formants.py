"""Formants and their bandwidths, as a measure, with the reasons to doubt them."""

from collections.abc import Mapping, Sequence

import numpy as np

from tractwise.acoustics import formants
from tractwise.acoustics.formants import POINTS, Candidates
from tractwise.anatomy.templates import VowelType
from tractwise.corpus.flags import Flag
from tractwise.corpus.tokens import Token
from tractwise.measures.excerpts import Excerpt
from tractwise.measures.formant_choice import FormantTracks, choose_formants
from tractwise.measures.protocol import Evidence, Measurements, number_speakers

_MIDDLE = len(POINTS) // 2
_NUMBERS = (1, 2, 3, 4)

# The column of each formant at each point, with its (point, formant) index. The table has the brief ones by default.
TRACK_COLUMNS = {f"f{n}_{100 * share:.0f}": (point, n - 1) for point, share in enumerate(POINTS) for n in _NUMBERS}
BRIEF_TRACK_COLUMNS = [f"f{n}_{percent}" for percent in (20, 50, 80) for n in (1, 2, 3)]

_LEAST_AGREEMENT = 0.55  # the share of analyses that must find a formant
_LARGEST_KINK = 0.15  # how far a point may lie off the line between its neighbours, in log(Hz + _KINK_OFFSET_HZ)
_KINK_OFFSET_HZ = 500  # so that a low F1, which harmonics pull about, is not judged more strictly than F2
_UNUSUAL_SDS = 4.5  # standard deviations from the expected log frequency
_LEAST_SD = 0.06  # so that very regular speech does not make ordinary variation unusual
_SD_PER_MAD = 1.48  # of a Gaussian: its standard deviation over its median absolute deviation


class Formants:
    """F1-F4 at every tenth of a token, and their bandwidths at its middle."""

    columns = dict.fromkeys([*(f"f{n}" for n in _NUMBERS), *(f"b{n}" for n in _NUMBERS), *TRACK_COLUMNS], 1)
    shortest_s = formants.WINDOW_S

    def analyse(self, excerpts: Sequence[Excerpt]) -> Evidence:
        frames = [excerpt.frames(POINTS, formants.FRAME) for excerpt in excerpts]
        bands = [
            np.full(len(own), formants.usable_band(own[:, 1::3], excerpt.file_rate))
            for own, excerpt in zip(frames, excerpts, strict=True)
        ]
        spectra = formants.power_spectra(np.concatenate(frames))
        return formants.find_candidates(spectra, np.concatenate(bands))._asdict()

    def decide(self, tokens: Sequence[Token], evidence: Evidence) -> Measurements:
        token_types = [VowelType(token.phone, token.ipa, unstressed=token.stress == 0) for token in tokens]
        type_numbers = {vowel_type: number for number, vowel_type in enumerate(dict.fromkeys(token_types))}
        vowels = np.array([type_numbers[vowel_type] for vowel_type in token_types])
        tracks = choose_formants(Candidates(**evidence), number_speakers(tokens), vowels, list(type_numbers))

        columns = {f"f{n}": tracks.hz[:, _MIDDLE, n - 1] for n in _NUMBERS}
        columns |= {f"b{n}": tracks.bandwidths[:, _MIDDLE, n - 1] for n in _NUMBERS}
        columns |= {name: tracks.hz[:, point, formant] for name, (point, formant) in TRACK_COLUMNS.items()}
        return Measurements(columns, _formant_flags(tracks))


def stack_tracks(columns: Mapping[str, np.ndarray]) -> np.ndarray:
    """Gather the track columns into one array [token, point, formant]."""
    return np.column_stack([columns[name] for name in TRACK_COLUMNS]).reshape(-1, len(POINTS), len(_NUMBERS))


def _formant_flags(tracks: FormantTracks) -> dict[Flag, np.ndarray]:
    """Judge F1-F3 from 20 to 80% of each token. A formant gets only the first reason that applies to it."""
    hz = tracks.hz[:, 1:-1, :3]
    agreement = tracks.agreement[:, 1:-1, :3].mean(axis=1)
    kinks = np.abs(np.diff(np.log(hz + _KINK_OFFSET_HZ), 2, axis=1)) / 2
    deviation = np.abs(np.log(tracks.hz / tracks.expected_hz))[:, _MIDDLE, :3]
    usual_sd = np.maximum(_SD_PER_MAD * np.median(np.nan_to_num(deviation), axis=0), _LEAST_SD)
    reasons = {  # each is [token, formant]
        "missing": np.isnan(hz).any(axis=1),
        "uncertain": agreement < _LEAST_AGREEMENT,
        "jumps": (kinks > _LARGEST_KINK).any(axis=1),
        "unusual": deviation > _UNUSUAL_SDS * usual_sd,
    }

    flags = {}
    already_flagged = np.zeros(deviation.shape, bool)
    for reason, applies in reasons.items():
        for formant, tokens in enumerate((applies & ~already_flagged).T):
            flags[Flag(f"F{formant + 1} {reason}")] = tokens
        already_flagged |= applies
    return flags
