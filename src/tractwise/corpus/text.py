"""A transcript's text, and the words in it."""

import re
import unicodedata


def nfc(text: str) -> str:
    """One spelling for each accented letter. NFKC would also turn `tʰ` into `th`."""
    return unicodedata.normalize("NFC", text)


def split_words(text: str) -> tuple[str, ...]:
    """A transcript's words as spelt. A note in brackets is one word, and a lone dash or quotation mark is none."""
    tokens = re.findall(r"\[[^\[\]\n]{1,80}\]\S*|\{[^{}\n]{1,80}\}\S*|<[^<>\n]{1,80}>\S*|[^\s\u200b]+", text)
    return tuple(token for token in tokens if token in ("&", "%", "@") or strip_punctuation(token))


def strip_punctuation(word: str, keep: str = "") -> str:
    """`word` without the punctuation and invisible marks at its ends, except for those in `keep`."""
    if word.isalnum():
        return word
    return word.strip("".join(c for c in word if unicodedata.category(c).startswith(("P", "Cf")) and c not in keep))
