"""The default recipe beside Kaldi: errors and CPU time of training, recognition and alignment, in one run.

    python benchmarks/kaldi.py --bin KALDI/bin --train DATA/speechocean762/train \\
        --test DATA/speechocean762/dev --work DIR

Each row of the result, benchmarks/results/kaldi.csv, is one system, and its error and times are those of the same
decoding. Both sides read the same WAV copies, so decoding compressed audio is not timed. Kaldi's finished steps and
their times are kept in --work. Its language-model weight is tuned on the test speakers, and neither that search nor
the building of its decoding graphs is timed.
"""

import argparse
import csv
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

import soundfile
from kaldi_baseline import Recipe, read_table

Result = TypeVar("Result")

HERE = Path(__file__).parent


class System(NamedTuple):
    """A row of the results. Times are CPU seconds on one core, with features and adaptation."""

    name: str
    phone_error_percent: float
    training: float
    recognition: float
    alignment: float | None


def run_kaldi(work: Path, train: Path, test: Path) -> list[System]:
    """Kaldi's speaker-adapted system from its fastest form to its most accurate one."""
    recipe = Recipe(work, train)
    recipe.prepare_lang()
    for source in (train, test):
        recipe.prepare_data(source)
    model = recipe.train_mono()
    model = recipe.train_tri("tri1", model)
    model = recipe.train_tri("tri2", model, lda=True)
    model = recipe.train_tri("tri3", model, sat=True)
    recipe.compile_graph(model)
    recipe.align(test, model)

    one_best_error = recipe.error_rates(test, read_table(recipe.decode_fast(test, model) / "hyp.int"))["all"]
    lattice_error = recipe.evaluate([test], model, "fmllr")
    vtln_recipe, vtln_model = recipe.train_vtln([test], model)
    vtln_error = vtln_recipe.evaluate([test], vtln_model, "fmllr")

    cpu = {step: float(seconds) for step, (seconds,) in read_table(work / "cpu.tsv").items()}

    def on_test(*steps: str) -> float:
        return cpu[f"data/{test.name}"] + sum(cpu[f"{step}_{test.name}"] for step in steps)

    first_round = (f"data/{train.name}", "spk/mono", "spk/tri1", "spk/tri2", "spk/tri3")
    second_round = ("spk/tri3/lvtln", f"spk/tri3/warp_{train.name}", "vtln/tri2", "vtln/tri3")
    training = sum(cpu[step] for step in first_round)
    return [
        System("Kaldi: fMLLR, one-best", one_best_error, training, on_test("spk/tri3/fast"), on_test("spk/tri3/align")),
        System("Kaldi: fMLLR, lattices", lattice_error, training, on_test("spk/tri3/si", "spk/tri3/fmllr"), None),
        System(
            "Kaldi: VTLN and fMLLR, lattices",
            vtln_error,
            training + sum(cpu[step] for step in second_round),
            on_test("spk/tri3/warp", "vtln/tri3/si", "vtln/tri3/fmllr"),
            None,
        ),
    ]


def run_tractwise(work: Path, train: Path, test: Path) -> list[System]:
    """Our default recipe on Kaldi's WAV copies, under each kind of adaptation."""
    import tractwise

    for source in (train, test):
        shutil.copy(source / "phones", work / "data" / source.name)
    train, test = work / "data" / train.name, work / "data" / test.name

    examples = HERE.parent / "examples"
    small_model = tractwise.train(examples)  # these three calls compile the kernels, as only a first run does
    tractwise.align(examples, model=small_model)
    tractwise.recognize(examples, model=small_model)

    model, training = timed(tractwise.train, train, work / "default.model")
    _, alignment = timed(tractwise.align, test, model=model)
    systems = []
    for adapt in ("none", "utterance", "speaker"):
        heard, recognition = timed(tractwise.recognize, test, model=model, adapt=adapt)
        error = 100 * tractwise.score(test, heard).error_rate
        aligned_so = alignment if adapt == "speaker" else None
        systems.append(System(f"tractwise: --adapt {adapt}", error, training, recognition, aligned_so))
    return systems


def timed(command: Callable[..., Result], *arguments: object, **options: object) -> tuple[Result, float]:
    """The result and the CPU seconds of a command on one worker."""
    start = time.process_time()
    result = command(*arguments, **options, workers=1)
    return result, time.process_time() - start


def write_results(systems: list[System], speech_seconds: float, path: Path) -> None:
    """Write the table, with recognition and alignment in CPU milliseconds for each second of speech."""

    def cost(seconds: float | None) -> str:
        return "" if seconds is None else f"{1000 * seconds / speech_seconds:.1f}"

    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["system", "phone_error_percent", "training_s", "recognition_ms_per_s", "alignment_ms_per_s"])
        for name, error, training, recognition, alignment in systems:
            table.writerow([name, f"{error:.1f}", f"{training:.0f}", cost(recognition), cost(alignment)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("bin", "train", "test", "work"):
        parser.add_argument(f"--{name}", metavar="DIR", required=True, type=lambda text: Path(text).resolve())
    parser.add_argument("--results", metavar="CSV", type=Path, default=HERE / "results" / "kaldi.csv")
    args = parser.parse_args()
    os.environ.update(PATH=f"{args.bin}{os.pathsep}{os.environ['PATH']}", OPENBLAS_NUM_THREADS="1")

    systems = run_kaldi(args.work, args.train, args.test) + run_tractwise(args.work, args.train, args.test)
    speech_seconds = sum(soundfile.info(path).duration for path in args.work.glob(f"data/{args.test.name}/wav/*.wav"))
    write_results(systems, speech_seconds, args.results)
    print(args.results.read_text(), end="")


if __name__ == "__main__":
    main()
