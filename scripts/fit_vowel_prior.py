"""Fit src/tractwise/anatomy/reference.json: each IPA vowel's formants in a tube of 17 cm, and their sensitivities.

    python scripts/fit_vowel_prior.py --data DIR

F1-F3 are the men's means of Peterson & Barney (1952) and Pols et al. (1973); a regression on height, backness and
rounding fills the rest of the IPA chart. Their scale and the sensitivities come from the tube model on the eleven
shapes of Story, Titze & Hoffman (1996). F4 is 7/5 of the mean F3, as in a uniform tube, and follows F3 a little.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd

from tractwise.anatomy import tube
from tractwise.anatomy.two_vowels import PHARYNGEAL_SECTIONS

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


def modelled(data):
    """By vowel: log F1-F4 at 17 cm, and their slopes on log oral length, pharyngeal length and pharyngeal area."""
    shapes = pd.read_csv(data / "tracts" / "area_functions.csv").query("study == 'story1996'")
    scale, found = shapes.groupby("ipa").length_cm.sum().mean() / 17, {}
    for vowel, shape in shapes.groupby("ipa"):
        areas, lengths = shape.area_cm2.to_numpy(), shape.length_cm.to_numpy() / scale
        steps = np.exp(0.05 * np.array([np.eye(3), -np.eye(3)]))
        moved = tube.formants(
            areas * np.where(np.arange(len(areas)) < PHARYNGEAL_SECTIONS, steps[..., 2:], 1),
            tube.stretched(lengths, PHARYNGEAL_SECTIONS, steps[..., :2]),
            4,
        )
        moved = np.log(moved.real)
        found[vowel] = np.vstack([moved.mean((0, 1)), (moved[0] - moved[1]) / 0.1])
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    means, tubes = spoken(data), modelled(data)
    model = np.array(list(tubes.values()))
    heard = means.loc[list(tubes)].to_numpy()
    shift = np.average((model[:, 0, :3] - heard).mean(0), weights=np.array([0.06, 0.04, 0.02]) ** -2)
    reference = {}
    for vowel, mean in means.iterrows():
        # A vowel borrows from the shapes of the vowels that sound most like it.
        nearness = np.exp(-0.5 * (((heard - mean.to_numpy()) / 0.1) ** 2).sum(1))
        oral, pharyngeal, width = np.average(model[:, 1:], 0, nearness)
        reference[vowel] = {
            "hz": np.exp([*(mean + shift), shift + np.log(7 / 5) + 0.7 * means.f3.mean() + 0.3 * mean.f3])
            .round()
            .tolist(),
            "oral": oral.round(2).tolist(),
            "pharyngeal": pharyngeal.round(2).tolist(),
            "width": width.round(2).tolist(),
        }
    rows = ",\n".join(f' "{vowel}": {json.dumps(row)}' for vowel, row in reference.items())
    Path(tube.__file__).with_name("reference.json").write_text(f"{{\n{rows}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
