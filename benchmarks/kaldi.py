"""The default recipe beside Kaldi: errors and CPU time of training, recognition and alignment, in one run.

    python benchmarks/kaldi.py --bin KALDI/bin --train DATA/speechocean762/train \\
        --test DATA/speechocean762/dev --work DIR

Both sides read the same WAV copies, so decoding compressed audio is not timed. Kaldi's finished steps and their
times are kept in --work.
"""

import argparse
import os
import shutil
import time
from pathlib import Path

import kaldi_baseline

import tractwise
from tractwise.formats.audio import duration


def timed(function, *arguments, workers=1, **keywords):
    """The result, CPU seconds and wall seconds of a call."""
    start = time.process_time(), time.perf_counter()
    with tractwise.workers(workers):
        result = function(*arguments, **keywords)
    return result, time.process_time() - start[0], time.perf_counter() - start[1]


def run_kaldi(work, train, test):
    """CPU seconds by job, and the one-best decoder's error rate."""
    recipe = kaldi_baseline.Recipe(work, train)
    recipe.prepare_lang()
    for source in (train, test):
        recipe.prepare_data(source)
    model = recipe.train_tri("tri1", recipe.train_mono())
    model = recipe.train_tri("tri3", recipe.train_tri("tri2", model, lda=True), sat=True)
    recipe.compile_graph(model)
    recipe.align(test, model)
    errors = recipe.error_rates(test, kaldi_baseline.read_table(recipe.decode_fast(test, model) / "hyp.int"))
    cpu = {step: float(seconds) for step, (seconds,) in kaldi_baseline.read_table(work / "cpu.tsv").items()}
    return errors["all"], {
        "train": cpu[f"data/{train.name}"] + sum(cpu[f"spk/{name}"] for name in ("mono", "tri1", "tri2", "tri3")),
        "recognize": cpu[f"data/{test.name}"] + cpu[f"spk/tri3/fast_{test.name}"],
        "align": cpu[f"data/{test.name}"] + cpu[f"spk/tri3/align_{test.name}"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("bin", "train", "test", "work"):
        parser.add_argument(f"--{name}", metavar="DIR", required=True, type=lambda text: Path(text).resolve())
    args = parser.parse_args()
    os.environ.update(PATH=f"{args.bin}{os.pathsep}{os.environ['PATH']}", OPENBLAS_NUM_THREADS="1")
    kaldi_errors, kaldi = run_kaldi(args.work, args.train, args.test)

    train, test = (args.work / "data" / source.name for source in (args.train, args.test))
    shutil.copy(args.train / "phones", train)
    shutil.copy(args.test / "phones", test)
    examples = Path(__file__).parents[1] / "examples"
    tractwise.recognize(examples, model=tractwise.train(examples))  # compiles the kernels, as only a first run does
    ours = {}
    model, ours["train"], _ = timed(tractwise.train, train, args.work / "default.model")
    _, ours["align"], _ = timed(tractwise.align, test, model=model)
    for adapt in ("none", "utterance", "speaker"):
        heard, ours["recognize"], wall = timed(tractwise.recognize, test, model=model, adapt=adapt)
        print(f"--adapt {adapt}: {tractwise.score(test, heard).error_rate:.1%} phone errors, {ours['recognize']:.1f} s")
    print(f"Kaldi's one-best decoder, adapted to the speaker: {kaldi_errors:.1f}% phone errors")

    speech = sum(duration(u.path) for u in heard.utterances)
    for job, unit, per in (("train", "s", 1), ("recognize", "ms/s", 1000 / speech), ("align", "ms/s", 1000 / speech)):
        print(
            f"{job}: Kaldi {kaldi[job] * per:.2f}, ours {ours[job] * per:.2f} CPU {unit}: {kaldi[job] / ours[job]:.1f}x"
        )
    both, _, shared = timed(tractwise.recognize, test, model=model, workers=2)
    print(f"recognize on two workers: {wall / shared:.2f}x as fast, same result: {both == heard}")


if __name__ == "__main__":
    main()
