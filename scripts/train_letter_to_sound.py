"""Train the bundled letter-to-sound model on the bundled CMUdict. It needs no other data, and under a CPU minute.

    python scripts/train_letter_to_sound.py

benchmarks/letter_to_sound.py measures the same recipe on words that are held out.
"""

from tractwise.language.english.letter_to_sound import MODEL_FILE, training_entries
from tractwise.language.graphone_training import train_graphones

if __name__ == "__main__":
    train_graphones(training_entries()).save(MODEL_FILE)
    print(f"Wrote {MODEL_FILE} ({MODEL_FILE.stat().st_size / 1e6:.2f} MB)")
