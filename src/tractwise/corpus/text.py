"""A transcript's text, and the words in it."""

import re
import unicodedata

_NOTE = r"\[[^\[\]\n]{1,80}\]|\{[^{}\n]{1,80}\}|<[^<>\n]{1,80}>"
_ITEM = re.compile(rf"(?:{_NOTE})\S*|[^\s\u200b]+")
# Punctuation that says something: a sign that is read aloud, a bracket such as those of `(( ))` and `(.)`, or the
# `/?/`, `???` and `***` that stand for unclear speech.
_MEANINGFUL = re.compile(r"[&%@]$|(?![:;]).*[()\[\]⌈⌉⌊⌋]|/\?+/|\?{3}|\*{3}")


def nfc(text: str) -> str:
    """One spelling for each accented letter. NFKC would also turn `tʰ` into `th`."""
    return unicodedata.normalize("NFC", text)


def split_words(text: str) -> tuple[str, ...]:
    """A transcript's words and marks as spelt. A note in brackets is one item, and a lone dash or quote is none."""
    return tuple(item for item in _ITEM.findall(text) if strip_punctuation(item) or _MEANINGFUL.match(item))


def strip_punctuation(word: str, keep: str = "") -> str:
    """`word` without the punctuation and invisible marks at its ends, except for those in `keep`."""
    if word.isalnum():
        return word
    punctuation = (sign for sign in word if unicodedata.category(sign).startswith(("P", "Cf")))
    return word.strip("".join(sign for sign in punctuation if sign not in keep))
