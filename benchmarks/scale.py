"""Peak memory and time of the commands: as the corpus grows, and on a small input, cold and warm.

    python benchmarks/scale.py growth DATA/speechocean762/train --times 1,10
    python benchmarks/scale.py start-up

Each figure is that of a whole process, so this needs a Unix.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLES = Path(__file__).absolute().parents[1] / "examples"
SMALL_JOBS = [  # in an order in which each finds its input
    "--help",
    "analyze examples -o out",
    "train examples -o model",
    "align examples -o aligned",
    "recognize examples -o heard",
    "measure examples -o m.csv",
    "tract out/vowels.csv -o t.csv",
    "cluster out/vowels.csv -o c.csv",
    "classify out/vowels.csv --train out/vowels.csv -o k.csv",
    "evaluate out/vowels.csv",
    "score examples heard",
]


def run(command, folder, **environment):
    """CPU seconds, wall seconds and peak resident MiB of a tractwise command."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        arguments = [sys.executable, "-m", "tractwise", *command.split()]
        process = subprocess.Popen(arguments, cwd=folder, env=os.environ | environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(f"tractwise {command} failed:\n{log.read()}")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - start, peak


def multiply(source, times, folder):
    """A Kaldi directory that lists the source's audio `times` over, under new ids, speakers and paths."""
    folder.mkdir()
    for copy in range(times):
        (folder / f"c{copy}").symlink_to(source.absolute())
    for name, pattern in {
        "wav.scp": "c{0}-{1} c{0}/{2}",
        "utt2spk": "c{0}-{1} c{0}-{2}",
        "text": "c{0}-{1} {2}",
    }.items():
        rows = [line.split(None, 1) for line in (source / name).read_text(encoding="utf-8").splitlines()]
        lines = (pattern.format(copy, *row) + "\n" for copy in range(times) for row in rows)
        (folder / name).write_text("".join(lines), encoding="utf-8")
    return times * len(rows)


def growth(folder, options):
    print("| command | times | utterances | CPU s | wall s | peak MiB |\n| --- | --: | --: | --: | --: | --: |")
    for command in options.commands.split(","):
        run(f"{command} examples -o warm-{command}", folder)  # compiles the kernels
        for times in map(int, options.times.split(",")):
            corpus = folder / f"{command}{times}"
            count = multiply(options.corpus, times, corpus)
            cpu, wall, peak = run(f"{command} {corpus.name} -o {corpus.name}/out --workers {options.workers}", folder)
            print(f"| `{command}` | {times} | {count:,} | {cpu:.0f} | {wall:.0f} | {peak:.0f} |", flush=True)


def start_up(folder, options):
    print("| command | cold CPU s | warm CPU s | warm peak MiB |\n| --- | --: | --: | --: |")
    for number, command in enumerate(SMALL_JOBS):
        cold, *warm = (run(command, folder, NUMBA_CACHE_DIR=str(folder / f"kernels{number}")) for _ in range(3))
        cpu, _, peak = min(warm)
        print(f"| `{command}` | {cold[0]:.1f} | {cpu:.1f} | {peak:.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = parser.add_subparsers(required=True)
    parts.add_parser("start-up").set_defaults(part=start_up)
    grow = parts.add_parser("growth")
    grow.set_defaults(part=growth)
    grow.add_argument("corpus", type=Path, help="a Kaldi data directory with relative paths and no segments")
    grow.add_argument("--times", default="1,10")
    grow.add_argument("--commands", default="analyze,train")
    grow.add_argument("--workers", default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "examples").symlink_to(EXAMPLES)
        options.part(Path(folder), options)


if __name__ == "__main__":
    main()
