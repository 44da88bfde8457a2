"""What a tier's name says that it holds, and whose it is."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple


class Role(StrEnum):
    """What a tier holds."""

    PHONES = "phones"
    VOWELS = "vowels"
    WORDS = "words"
    TURNS = "turns"  # a transcript, an utterance to an interval
    FLAGS = "flags"  # the reasons to doubt phones, in a TextGrid that we wrote
    OTHER = "other"  # notes, tones, translations and the like
    UNKNOWN = "unknown"  # the name does not say; it may be a speaker's


class TierMeaning(NamedTuple):
    """A tier's role, and the name of its speaker or ""."""

    role: Role
    speaker: str = ""
    is_stated: bool = False  # the file's format says so, and it need not be checked against the other tiers


# The first role that matches counts, so that `words (original)` is not a tier of words.
_ROLE_WORDS = {
    Role.OTHER: (
        r"original|notes?|comments?|remarks?|tones|breaks?|styles?|topics?|tasks?|transl(?:ations?)?|misc|ft|ref|"
        r"gloss(?:es)?|gls|noises?|silences|background|events?|gestures?|syll(?:able)?s?|pos|(?:kan|kas|mas|spk)-mau|"
        r"trn|notizen|kommentare?|notas?|commentaires?|übersetzung|traduction|traducción"
    ),
    Role.WORDS: r"words?|wrds?|ort(?:-mau)?|mots?|pala[bv]ras?|wort|wörter|parol[ae]|woord(?:en)?|ord|слова|単語",
    Role.PHONES: (
        r"(?:ph|f)on(?:e[ns]?|s|os?|i|[eèé]m(?:e[ns]?|as?|i)?|etics?)?|phns?|segment(?:s|e|os)?|mau|laute?|音素"
    ),
    Role.VOWELS: r"vowels?|vokale?|voyelles?|vocal(?:es)?",
    Role.TURNS: (
        r"utt(?:erance)?s?|sentences?|transcript(?:ion)?s?|text|orthography|ortho?|speech|turns?|phrases?|ipus?|tx"
    ),
    Role.FLAGS: r"flags",
}
# Tiers of prosody and of MAUS have these names, and so have people.
_TIER_OR_PERSON = r"tone|tobi|kan|kas|mas"
_SPEAKER_FIRST = r"(?:(?P<speaker>.*?)[\W_]+)?(?:{role})\W*"  # `Ann - phones`, or `phones` alone
_SPEAKER_LAST = r"(?:{role})(?:[\W_]+|(?=\d))(?P<speaker>.*?)[)\]]?"  # `tx@Ann`, `phones (Ann)`, `phones2`
_LONGEST_NAME = 200  # letters; the patterns take quadratic time


@lru_cache(maxsize=1024)
def meaning_of(name: str) -> TierMeaning:
    """Read a tier's name: `Ann - phones` holds the phones of Ann, and `Ann` something unknown of hers."""
    name = name.strip()
    for role, words in (*_ROLE_WORDS.items(), (Role.OTHER, _TIER_OR_PERSON)):
        for layout in (_SPEAKER_FIRST, _SPEAKER_LAST):
            match = re.fullmatch(layout.format(role=words), name[:_LONGEST_NAME], re.IGNORECASE)
            if match:
                return TierMeaning(role, match["speaker"] or "")
    return TierMeaning(Role.UNKNOWN, name)


def may_be_person(name: str) -> bool:
    """Whether the name of a tier that usually holds nothing for us may also be a speaker's."""
    return bool(re.fullmatch(rf"(?:{_TIER_OR_PERSON})(?: \w+)?", name.strip(), re.IGNORECASE))
