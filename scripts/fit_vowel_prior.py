"""Fit src/tractwise/anatomy/reference.json: each IPA vowel's formants in a tube of 17 cm, and their sensitivities.

    python scripts/fit_vowel_prior.py --data DIR

F1-F3 are the men's means of Peterson & Barney (1952) and Pols et al. (1973); a regression on height, backness and
rounding fills the rest of the IPA chart. Their scale and the sensitivities come from the tube model on the shapes of
Story, Titze & Hoffman (1996, 1998), Story (2008) and Fant (1960), each study counting equally. F4 is 7/5 of the mean
F3, as in a uniform tube, and follows F3 a little.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd

from tractwise.anatomy import tube
from tractwise.anatomy.posterior import PHARYNGEAL_SHARE
from tractwise.anatomy.templates import TUBE_CM

# Unrounded and rounded vowels at each (height, backness) of the chart.
CHART = {
    "iy": (1, 0), "ɨʉ": (1, 0.5), "ɯu": (1, 1), "ɪʏ": (0.75, 0.15), " ʊ": (0.7, 0.8), "eø": (0.67, 0.05),
    "ɘɵ": (0.67, 0.5), "ɤo": (0.6, 1), "ə ": (0.5, 0.55), "ɛœ": (0.33, 0.15), "ɜɞ": (0.33, 0.55), "ʌɔ": (0.28, 0.9),
    "æ ": (0.12, 0.25), "ɐ ": (0.15, 0.65), "aɶ": (0, 0.65), "ɑɒ": (0, 1),
}  # fmt: skip
FORMANTS = ["f1", "f2", "f3"]


def spoken(data):
    """Log F1-F3 by vowel."""
    tables = [pd.read_csv(data / "vowels" / name) for name in ("peterson_barney_1952.csv", "pols_van_nierop_1973.csv")]
    means = pd.concat([np.log(t[FORMANTS][t.group == "man"]).groupby(t.ipa).mean() for t in tables])
    features = {
        vowel: [1, height, back, rounded, height * back, rounded * back]
        for pair, (height, back) in CHART.items()
        for rounded, vowel in enumerate(pair)
        if vowel != " "
    }
    charted = means.drop("ɝ")
    x = np.array([features[vowel] for vowel in charted.index])
    weights = np.linalg.solve(x.T @ x + np.diag([0] + [0.03] * 5), x.T @ charted.to_numpy())
    predicted = pd.DataFrame(np.array(list(features.values())) @ weights, list(features), FORMANTS)
    return means.groupby(level=0).mean().combine_first(predicted)


def modelled(shapes):
    """One study's vowels: log F1-F4, and their slopes on log oral length, pharyngeal length and pharyngeal area."""
    scale, found = shapes.groupby("ipa").length_cm.sum().mean() / TUBE_CM, {}
    for vowel, shape in shapes.groupby("ipa"):
        areas, lengths = shape.area_cm2.to_numpy() / scale, shape.length_cm.to_numpy() / scale
        pharyngeal = round(PHARYNGEAL_SHARE * TUBE_CM / lengths[0])
        steps = np.exp(0.05 * np.array([np.eye(3), -np.eye(3)]))
        moved = tube.formants(
            areas * np.where(np.arange(len(areas)) < pharyngeal, steps[..., 2:], 1),
            tube.stretched(lengths, pharyngeal, steps[..., :2]),
            4,
        )
        moved = np.log(moved.real)
        found[vowel] = np.vstack([moved.mean((0, 1)), (moved[0] - moved[1]) / 0.1])
    return found


def read_shapes(data):
    """The area functions, with one shape for each vowel of each study."""
    return pd.read_csv(data / "tracts" / "area_functions.csv").query("imaging != 'CT'")


def fit(means, shapes):
    """The rows of reference.json."""
    studies = [modelled(study) for _, study in shapes.groupby("study")]
    model = np.array([rows for study in studies for rows in study.values()])
    heard = means.loc[[vowel for study in studies for vowel in study]].to_numpy()
    share = np.array([1 / len(study) for study in studies for _ in study])
    shift = np.average(model[:, 0, :3] - heard, weights=share[:, None] * np.array([0.06, 0.04, 0.02]) ** -2)
    reference = {}
    for vowel, mean in means.iterrows():
        # A vowel borrows from the shapes of the vowels that sound most like it.
        nearness = np.exp(-0.5 * (((heard - mean.to_numpy()) / 0.1) ** 2).sum(1))
        slopes = np.average(model[:, 1:], 0, share * nearness).round(2).tolist()
        f4 = np.log(7 / 5) + 0.7 * means.f3.mean() + 0.3 * mean.f3
        hz = np.exp(np.array([*mean, f4]) + shift).round().tolist()
        reference[vowel] = dict(zip(["hz", "oral", "pharyngeal", "width"], [hz, *slopes], strict=True))
    return reference


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    reference = fit(spoken(data), read_shapes(data))
    rows = ",\n".join(f' "{vowel}": {json.dumps(row)}' for vowel, row in reference.items())
    Path(tube.__file__).with_name("reference.json").write_text(f"{{\n{rows}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
