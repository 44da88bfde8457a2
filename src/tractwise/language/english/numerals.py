"""How English speakers read numerals aloud."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

Phrase = list[str]

_SIGNS = {"&": "and", "%": "percent", "@": "at", "+": "plus", "$": "dollars", "£": "pounds", "€": "euros"}
_HUNDREDTHS = {"$": "cents", "£": "pence", "€": "cents"}
_FRACTIONS = {"½": "1/2", "⅓": "1/3", "⅔": "2/3", "¼": "1/4", "¾": "3/4"}
_NUMBER = re.compile(
    r"(?P<currency>[$£€]?)"
    r"(?P<digits>[0-9]{1,3}(?:,[0-9]{3}){1,4}|[0-9]{1,15})"
    r"(?:\.(?P<decimals>[0-9]+))?"
    r"(?P<suffix>st|nd|rd|th|'?s|%)?"
)


def readings(token: str) -> list[Phrase]:
    """The word sequences that a token such as `1984`, `21st`, `3.5%`, `$20`, `80s` or `9:05` may stand for.

    The most usual comes first. There are none if the token is no numeral.
    """
    if token in _SIGNS:
        return [[_SIGNS[token]]]
    if clock := re.fullmatch(r"([0-9]{1,2}):([0-9]{2})", token):
        return _time_of_day(clock[1], clock[2])
    if fraction := re.fullmatch(r"([1-9])/([2-9]|10)", _FRACTIONS.get(token, token)):
        return _fraction(fraction[1], fraction[2])
    if re.fullmatch(r"[0-9]{16,}", token):
        return _digit_by_digit(token)
    if re.fullmatch(r"[0-9]{1,6}(-[0-9]{1,6})+", token):
        return _groups(token.split("-"))
    number = _NUMBER.fullmatch(token)
    if not number:
        return []
    currency, digits, decimals, suffix = number.groups("")
    if suffix in ("st", "nd", "rd", "th"):
        return [_spell(digits, "ORDINAL")]
    if suffix.endswith("s"):
        return [[*words[:-1], re.sub("y$", "ie", words[-1]) + "s"] for words in _whole(digits)]
    if currency:
        return _money(currency, digits, decimals)
    return [words + (["percent"] if suffix else []) for words in _decimal(digits, decimals)]


def _time_of_day(hour: str, minute: str) -> list[Phrase]:
    minutes = [["o'clock"], []] if minute == "00" else _whole(minute)
    ways = [_spell(hour) + words for words in minutes]
    if 12 < int(hour) < 24:
        ways += [_spell(str(int(hour) - 12)) + words for words in minutes]
    return ways


def _groups(groups: list[str]) -> list[Phrase]:
    """A telephone number, a score or a range."""
    numbers = [_whole(group)[0] for group in groups]
    ways = [[word for number in numbers for word in number], *_digit_by_digit("".join(groups))]
    return [*ways, [*numbers[0], "to", *numbers[1]]] if len(groups) == 2 else ways


def _fraction(numerator: str, denominator: str) -> list[Phrase]:
    part = {"2": "half", "4": "quarter"}.get(denominator) or _spell(denominator, "ORDINAL")[0]
    two_numbers = _spell(numerator) + _spell(denominator)
    if numerator == "1":
        return [["a", part], ["one", part], [part], ["and", "a", part], two_numbers]
    return [[*_spell(numerator), "halves" if part == "half" else part + "s"], two_numbers]


def _money(currency: str, digits: str, decimals: str) -> list[Phrase]:
    unit = _SIGNS[currency].removesuffix("s") if digits == "1" else _SIGNS[currency]
    if len(decimals) == 2 and decimals != "00":
        whole, cents = _spell(digits), _spell(decimals)
        in_full = [*cents, _HUNDREDTHS[currency]]
        if digits == "0":
            return [in_full]
        return [[*whole, unit, "and", *in_full], [*whole, unit, *cents], whole + _whole(decimals)[0]]
    amounts = _decimal(digits, decimals.rstrip("0"))
    return [[*words, unit] for words in amounts] + amounts[:1]


def _decimal(digits: str, decimals: str) -> list[Phrase]:
    if not decimals:
        return _whole(digits)
    wholes = [["zero"], [], ["oh"]] if digits == "0" else _whole(digits)
    return [[*whole, "point", *tail] for whole in wholes for tail in _digit_by_digit(decimals)]


def _whole(digits: str) -> list[Phrase]:
    """As a year, as a cardinal, in hundreds and tens as in "two fifty", and digit by digit."""
    if digits.startswith("0") and digits.isdigit():
        return _digit_by_digit(digits)
    value = int(digits.replace(",", ""))
    cardinal = _spell(digits)
    ways = [_spell(digits, "YEAR"), cardinal] if len(digits) == 4 else [cardinal]
    if value > 100 and value % 100:
        tens = _spell(digits[-2:])
        ways.append([*cardinal[: -len(tens)], "and", *tens])
    if value >= 100 and cardinal[0] == "one":
        ways.append(["a", *ways[-1][1:]])
    if len(digits) == 3 and value % 100 >= 10:
        ways.append(_spell(digits[0]) + _spell(digits[1:]))
    if len(digits) > 1 and digits.isdigit():
        ways += _digit_by_digit(digits)
    return ways


def _digit_by_digit(digits: str) -> list[Phrase]:
    names = [_spell(digit)[0] for digit in digits]
    return [["oh" if name == "zero" else name for name in names], names]


def _spell(digits: str, purpose: str = "CARDINAL") -> Phrase:
    from unicode_rbnf import FormatPurpose

    spelt = _engine().format_number(int(digits.replace(",", "")), FormatPurpose[purpose])
    return re.findall("[a-z]+", spelt.text)


@cache
def _engine() -> "RbnfEngine":
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language("en")
