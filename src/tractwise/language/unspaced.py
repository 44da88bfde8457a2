"""Finding the words in scripts that are written without spaces."""

import re
from collections.abc import Callable

# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han characters.
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
)
_LONGEST_WORD = 24  # characters


def is_unspaced(text: str) -> bool:
    """Whether some of `text` is in a script that puts no spaces between words."""
    return bool(_UNSPACED.search(text))


def split_unspaced(text: str, is_word: Callable[[str], bool]) -> list[str]:
    """Split `text` so that the fewest characters lie outside words, and then into the fewest words.

    Characters in a row that lie outside words make one piece. A number or a word in another script is never cut.
    """
    alphabetic = [character.isalnum() and not is_unspaced(character) for character in text]
    cuts = [0, *(n for n in range(1, len(text)) if not (alphabetic[n - 1] and alphabetic[n])), len(text)]
    cost = {len(text): (0, 0)}  # of the text from each cut on: the characters outside words, and the words
    first_piece: dict[int, tuple[int, bool]] = {}  # where the best piece from each cut ends, and whether it is a word
    for n in reversed(range(len(cuts) - 1)):
        start, following = cuts[n], cuts[n + 1]
        cost[start] = (cost[following][0] + following - start, cost[following][1])
        first_piece[start] = (following, False)
        for end in cuts[n + 1 : n + 1 + _LONGEST_WORD]:
            with_word = (cost[end][0], cost[end][1] + 1)
            if with_word <= cost[start] and is_word(text[start:end]):
                cost[start] = with_word
                first_piece[start] = (end, True)

    pieces: list[str] = []
    start, after_word = 0, True
    while start < len(text):
        end, found = first_piece[start]
        if found or after_word:
            pieces.append("")
        pieces[-1] += text[start:end]
        start, after_word = end, found
    return pieces
