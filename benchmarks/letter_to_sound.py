"""How many held-out CMUdict words the letter-to-sound model gets exactly right, beside Phonetisaurus.

    python benchmarks/letter_to_sound.py [--phonetisaurus PROGRAM]

One word in twenty is held out, with all its pronunciations, by a hash of its spelling. A guess is right if it equals
any of them. PROGRAM is the `phonetisaurus` command of the Python package of that name; it gets the same entries.
"""

import argparse
import os
import subprocess
import tempfile
import zlib
from pathlib import Path

from tractwise.language.english.letter_to_sound import best_guesses, training_entries
from tractwise.language.graphone_training import train_graphones
from tractwise.language.graphones import GraphoneModel


def cpu_seconds():
    """Of this process and the programs that it has run."""
    return sum(os.times()[:4])


def ours(entries, words, path):
    train_graphones(entries).save(path)
    trained = cpu_seconds()
    model = GraphoneModel.load(path)
    return trained, {word: best_guesses(model, word) for word in words}


def phonetisaurus(program, entries, words, path):
    lexicon = path.with_name("lexicon.dict")
    lexicon.write_text("".join(f"{word} {' '.join(phones)}\n" for word, phones in entries))
    subprocess.run([program, "train", "--model", path, lexicon], check=True, capture_output=True)
    trained = cpu_seconds()
    command = [program, "predict", "--model", path, "--nbest", "3"]
    lines = subprocess.run(command, input="\n".join(words), check=True, capture_output=True, text=True).stdout
    guesses = {word: [] for word in words}
    for word, *phones in map(str.split, lines.splitlines()):
        guesses[word].append(tuple(phones))
    return trained, guesses


def unstressed(pronunciations):
    return {tuple(phone.rstrip("012") for phone in phones) for phones in pronunciations}


def report(name, guesses, truth, training):
    def share(is_right, words=truth):
        return f"{sum(bool(is_right(guesses[word], truth[word])) for word in words) / len(words):.1%}"

    def first_is_right(guessed, listed):
        return unstressed(guessed[:1]) & unstressed(listed)

    endings = ("", "s", "'s", "'", "es", "d", "ed", "ing")
    stems = {word.removesuffix(ending) for word in training for ending in endings}
    unrelated = [word for word in truth if not any(word.removesuffix(ending) in stems for ending in endings)]
    print(f"{name}: first guess right, stress aside: {share(first_is_right)}")
    print(f"  with stress: {share(lambda guessed, listed: set(guessed[:1]) & set(listed))}")
    print(f"  any guess, stress aside: {share(lambda guessed, listed: unstressed(guessed) & unstressed(listed))}")
    print(f"  guesses a word: {sum(map(len, guesses.values())) / len(guesses):.2f}")
    print(
        f"  first guess, on {len(unrelated)} words with no inflection in training: {share(first_is_right, unrelated)}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--phonetisaurus")
    program = parser.parse_args().phonetisaurus
    entries, truth = [], {}
    for word, phones in training_entries():
        if zlib.crc32(word.encode()) % 20 == 0:  # the settings were chosen on the words with remainder 1
            truth.setdefault(word, []).append(phones)
        else:
            entries.append((word, phones))
    print(f"{len(entries)} entries to train on, {len(truth)} words held out")
    methods = {"tractwise": ours}
    if program:
        methods["Phonetisaurus"] = lambda *arguments: phonetisaurus(program, *arguments)
    for name, method in methods.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "model.npz"
            start = cpu_seconds()
            trained, guesses = method(entries, list(truth), path)
            milliseconds = 1000 * (cpu_seconds() - trained) / len(truth)
            report(name, guesses, truth, {word for word, _ in entries})
            megabytes = path.stat().st_size / 1e6
            print(f"  {megabytes:.1f} MB, {trained - start:.0f} s to train, {milliseconds:.2f} ms a word", flush=True)


if __name__ == "__main__":
    main()
