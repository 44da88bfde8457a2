"""The reasons to doubt a row. The CSV files, the TextGrids, the report and the manual all use these."""

from typing import NamedTuple

from tractwise.problem_kinds import Explained


class Flag(Explained):
    """One of the reasons in the `flag` column."""

    OVERLAPPED = (
        "overlapped",
        "Somebody else speaks at the same time.",
        "Listen to the token, or give each speaker their own channel with --channels.",
    )
    TRANSCRIPT_MISMATCH = (
        "transcript mismatch",
        "The sound is probably not this word.",
        "Listen to the word, and correct the transcript.",
    )
    UNSURE_WORD = (
        "unsure word",
        "The transcriber marked the word as uncertain.",
        "Listen to the word, and take the mark away if it is right.",
    )
    GUESSED_PRONUNCIATION = (
        "guessed pronunciation",
        "The word is not in the lexicon, so its phones were guessed from its spelling.",
        "Correct guessed.dict, and give it as --lexicon.",
    )
    RECOGNIZED = (
        "recognized",
        "There is no transcript, so the label is the model's guess among its own phones.",
        "Put a transcript beside the recording.",
    )


class FlaggedSpan(NamedTuple):
    """Every phone whose middle lies between `start` and `end` has this flag."""

    start: float
    end: float
    flag: Flag
