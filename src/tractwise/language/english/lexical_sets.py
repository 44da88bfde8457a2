"""Wells's (1982) keywords for the vowels of English, each with a typical quality in IPA."""

LEXICAL_SETS = {
    "kit": "ɪ", "dress": "ɛ", "trap": "æ", "lot": "ɑ", "strut": "ʌ", "foot": "ʊ", "bath": "ɑ", "cloth": "ɔ",
    "nurse": "ɜ", "fleece": "i", "face": "eɪ", "palm": "ɑ", "thought": "ɔ", "goat": "oʊ", "goose": "u", "price": "aɪ",
    "choice": "ɔɪ", "mouth": "aʊ", "start": "ɑ", "north": "ɔ", "force": "ɔ", "happy": "i", "comma": "ə",
}  # fmt: skip
