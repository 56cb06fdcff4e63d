"""Which language a text is in, for when nobody has said."""

import regex

from coach.files.references import find
from prompts import Language

_HAN = regex.compile(r"\p{Han}")
_LATIN_WORD = regex.compile(r"\p{Latin}+")


def language_of(text: str) -> Language:
    """By the main script, so that a name or a file's name in the other does not decide."""
    for reference in reversed(find(text)):
        text = text[: reference.start] + " " + text[reference.end :]
    characters = len(_HAN.findall(text))
    return "zh" if characters and characters >= len(_LATIN_WORD.findall(text)) else "en"
