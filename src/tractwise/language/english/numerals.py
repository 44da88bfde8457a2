"""How English speakers read numerals aloud."""

import re
from functools import cache
from typing import Any

_SIGNS = {"&": "and", "%": "percent", "@": "at", "+": "plus", "$": "dollars", "£": "pounds", "€": "euros"}


def readings(token: str) -> list[list[str]]:
    """The word sequences that a token such as `1984`, `21st`, `3.5%`, `$20`, `80s` or `9:05` may stand for."""
    if token in _SIGNS:
        return [[_SIGNS[token]]]
    if clock := re.fullmatch(r"([0-9]{1,2}):([0-9]{2})", token):
        minutes = [["o'clock"], []] if clock[2] == "00" else _whole(clock[2])
        return [_spell(int(clock[1])) + words for words in minutes]
    number = re.fullmatch(
        r"([$£€]?)([0-9]{1,3}(?:,[0-9]{3}){1,4}|[0-9]{1,15})(?:\.([0-9]+))?(st|nd|rd|th|'?s|%)?", token
    )
    if not number:
        return []
    currency, digits, decimals, suffix = number.groups("")
    if suffix in ("st", "nd", "rd", "th"):
        return [_spell(int(digits.replace(",", "")), "ORDINAL")]
    if suffix.endswith("s"):
        return [[*words[:-1], re.sub("y$", "ie", words[-1]) + "s"] for words in _whole(digits)]
    tail = ["point", *_digits(decimals)] if decimals else []
    tail += [_SIGNS[currency or suffix]] if currency or suffix else []
    return [words + tail for words in _whole(digits)]


def _whole(digits: str) -> list[list[str]]:
    if digits.startswith("0") and digits.isdigit():
        return [["oh" if word == "zero" else word for word in _digits(digits)], _digits(digits)]
    value = int(digits.replace(",", ""))
    cardinal, last = _spell(value), _spell(value % 100)
    ways = [_spell(value, "YEAR")] if len(digits) == 4 else []
    ways.append(cardinal)
    if value > 100 and value % 100:
        ways.append([*cardinal[: -len(last)], "and", *last])
    if len(digits) > 2 and digits.isdigit() and value % 100:
        ways.append(_digits(digits))
    return ways


def _digits(digits: str) -> list[str]:
    return [_spell(int(digit))[0] for digit in digits]


def _spell(value: int, purpose: str = "CARDINAL") -> list[str]:
    from unicode_rbnf import FormatPurpose

    return re.findall("[a-z]+", _engine().format_number(value, FormatPurpose[purpose]).text)


@cache
def _engine() -> Any:
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language("en")
