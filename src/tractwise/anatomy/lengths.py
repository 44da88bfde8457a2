"""From a table of vowels to a table of tract lengths, on the anatomical scale."""

import numpy as np
import pandas as pd

from tractwise.anatomy import posterior, templates, two_vowels
from tractwise.language import phones

ANATOMICAL = 0.91  # length by MRI at rest, over the length of the tube with the same formants
FORMANTS = ["f1", "f2", "f3", "f4"]
LENGTHS = ["vtl_cm", "oral_cm", "pharyngeal_cm"]
_MOST_KINDS = 100  # the fit takes time as the cube of their number
_TWO_VOWELS_SD = 0.05  # of a log formant about the stretched reference speaker's


def from_all_vowels(table: pd.DataFrame) -> pd.DataFrame:
    """Each speaker's posterior lengths."""
    names, counts, tracts = fit(table)
    cm, slopes = posterior.lengths(tracts.mean)
    found = _table(names, counts, cm, slopes @ tracts.covariance @ slopes.mT)
    found["vtl_cm_repeat_sd"] = ANATOMICAL * np.sqrt((slopes @ tracts.sampling @ slopes.mT)[:, 0, 0])
    found["pharynx_width"] = np.exp(tracts.mean[:, posterior.WIDTH])
    found["pharynx_width_sd"] = found.pharynx_width * np.sqrt(tracts.covariance[:, posterior.WIDTH, posterior.WIDTH])
    found.loc[counts == 0, found.columns[2:]] = np.nan
    return found


def fit(table: pd.DataFrame) -> tuple[pd.Index, np.ndarray, posterior.Tracts]:
    """The speakers in order of appearance, how many of their tokens have a formant, and their tracts."""
    speakers, names = pd.factorize(table.speaker)
    log_hz, (vowels, kinds) = _log_hz(table), _kinds(table)
    counts = np.bincount(speakers, np.isfinite(log_hz).any(1)).astype(int)
    return names, counts, posterior.fit_tracts(log_hz, speakers, vowels, kinds)


def from_two_vowels(table: pd.DataFrame) -> pd.DataFrame:
    """Naito's inverse on each speaker's median F1-F3 of /a/ and /i/. NaN for a speaker who lacks either."""
    speakers, names = pd.factorize(table.speaker)
    log_hz, (vowels, kinds) = pd.DataFrame(_log_hz(table)[:, :3]), _kinds(table)
    sounds = ["".join(dict.fromkeys(templates.SYMBOLS[n] for n in templates.qualities(kind.ipa))) for kind in kinds]
    sound, stressed = np.array(sounds)[vowels], ~np.array([kind.unstressed for kind in kinds])[vowels]
    medians, counts = [], np.zeros(len(names), int)
    for choices in ("ɑaɒɐ", "i"):
        wanted = next((symbol for symbol in choices if symbol in sounds), choices[0])
        usable = (sound == wanted) & log_hz.notna().any(axis=1).to_numpy()
        usable &= stressed | (np.bincount(speakers, usable & stressed) == 0)[speakers]
        medians.append(log_hz[usable].groupby(speakers[usable]).median().reindex(range(len(names))))
        counts += np.bincount(speakers[usable], minlength=len(names))
    cm, slopes = np.full((len(names), 3), np.nan), np.full((len(names), 3, 6), np.nan)
    residual, at_limit = np.full(len(names), np.nan), pd.array([None] * len(names), "boolean")
    to_cm = np.array([[1, 1], [1, 0], [0, 1]]) * two_vowels.REFERENCE_CM
    for n, six in enumerate(np.hstack(medians)):
        if np.isfinite(six).all():
            factors, residual[n], at_limit[n], jacobian = two_vowels.invert(np.exp(six))
            cm[n], slopes[n] = to_cm @ factors, to_cm @ jacobian * max(_TWO_VOWELS_SD, residual[n] * (6 / 4) ** 0.5)
    return _table(names, counts, cm, slopes @ slopes.mT).assign(residual=residual, at_limit=at_limit)


def _table(names: pd.Index, counts: np.ndarray, tube_cm: np.ndarray, covariance: np.ndarray) -> pd.DataFrame:
    columns, sd = {"speaker": names, "tokens": counts}, np.sqrt(covariance.diagonal(0, 1, 2))
    for n, length in enumerate(LENGTHS):
        columns |= {length: ANATOMICAL * tube_cm[:, n], f"{length}_sd": ANATOMICAL * sd[:, n]}
    return pd.DataFrame(columns | {"oral_pharyngeal_correlation": covariance[:, 1, 2] / (sd[:, 1] * sd[:, 2])})


def _log_hz(table: pd.DataFrame) -> np.ndarray:
    """Log F1-F4 [token, 4]. What no tract could make, such as the 0 or -1 of a tool that found nothing, is missing."""
    hz = table.reindex(columns=FORMANTS).to_numpy(float, na_value=np.nan)
    return np.log(np.where((hz > 50) & (hz < 9000), hz, np.nan))


def _kinds(table: pd.DataFrame) -> tuple[np.ndarray, list[templates.Kind]]:
    """Each token's number in a list of the kinds of vowel. Past _MOST_KINDS, the rarest join their nearest symbol."""
    unstressed = table.stress.isin([0, "0"]) if "stress" in table else False
    labels = pd.DataFrame({"vowel": table.vowel, "ipa": table.get("ipa", ""), "unstressed": unstressed})
    numbers, rows = pd.MultiIndex.from_frame(labels).factorize()
    common = set(np.argsort(-np.bincount(numbers), kind="stable")[:_MOST_KINDS])
    described = []
    for n, (vowel, ipa, weak) in enumerate(rows):
        ipa = ipa if templates.qualities(ipa) else templates.ipa_of(vowel)
        if n not in common:
            vowel = ipa = "".join(templates.SYMBOLS[place] for place in templates.qualities(ipa)[:1])
        described.append(templates.Kind(phones.strip_stress(vowel), ipa, weak or phones.stress(vowel) == 0))
    kinds = {kind: n for n, kind in enumerate(dict.fromkeys(described))}
    return np.array([kinds[kind] for kind in described])[numbers], list(kinds)
