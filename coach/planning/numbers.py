"""The value of a number that a pattern has found, in digits or in either language's words."""

import unicodedata
from functools import cache

import regex

from prompts import LANGUAGES, load

_TOKEN = regex.compile(r"\d+[/⁄]\d+|\d*\.\d+|\d+|[a-z]+|[^\s-]")
_FRACTION = regex.compile(r"(\d+)[/⁄](\d+)|[½¼¾]")
_SHORTENED_HUNDREDS = regex.compile("(?<=百[^零十])$")


@cache
def _table(name: str) -> dict[str, float]:
    tables = (load("planning_times", language)[name] for language in LANGUAGES)
    return {word: value for table in tables for word, value in table.items()}


def value_of(text: str) -> float:
    """Reads "1 1/2", "one and three quarters", "a couple of", "21st", 一百二 and 五点五."""
    numbers, scales = _table("numbers"), _table("scales")
    if text in numbers:
        return numbers[text]
    if "点" in text:
        whole, tenths = text.split("点")
        return value_of(whole) + value_of(tenths) / 10
    total = last = 0.0
    for token in _TOKEN.findall(_SHORTENED_HUNDREDS.sub("十", text)):
        if token in scales:
            total, last = total + (last or 1) * scales[token], 0
        elif fraction := _FRACTION.fullmatch(token):
            total += (
                int(fraction[1]) / int(fraction[2]) if fraction[1] else unicodedata.numeric(token)
            )
        elif token in ("couple", "pair", "few"):
            last = numbers[token]
        elif token in numbers or token[-1].isdecimal():
            total, last = total + last, numbers[token] if token in numbers else float(token)
        else:
            total, last = total + last, 0
    return total + last
