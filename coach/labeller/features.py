"""What the weighted word list sees in a turn: words, neighbours, and the themes they belong to."""

import re
from functools import cache, lru_cache
from itertools import combinations, pairwise

from coach.labeller.lexicon import HAN, table
from prompts import LANGUAGES

_TOKEN = re.compile(f"[a-z]+|[0-9]+|[{HAN}\n?]")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|(?<!s)s)$")
_LOOSE_END = re.compile(r"(?<=...)e$|(?<=..([bdgmnpt]))\1$")
_EDGE = "|"


def features(text: str) -> set[str]:
    """The features of a normalised turn, in the notation of docs/labeller.md."""
    words = [_EDGE, *_TOKEN.findall(text.replace("\n?", "?")), _EDGE]
    stems = [_stem(word) for word in words]
    placed = _themes_in(stems)
    themes = sorted({theme for _, theme in placed})
    found = {*stems, *themes, *map(" ".join, pairwise(stems))}
    found.update(map("+".join, combinations(themes, 2)))
    found.update(f"{stems[place - 1]} {theme}" for place, theme in placed)
    # People end on what they mean.
    found.update(f"{theme}$" for place, theme in placed if place == placed[-1][0])
    for before, word in zip(stems, words[1:], strict=False):
        if ending := _ENDING.search(word):
            found.update((f"-{ending[0]}", f"{before} -{ending[0]}"))
    return found


def _themes_in(stems: list[str]) -> list[tuple[int, str]]:
    """Each theme with its place. A phrase hides the shorter ones inside it."""
    placed: list[tuple[int, str]] = []
    covered = 0
    for place, stem in enumerate(stems):
        for phrase, themes in _theme_index().get(stem, ()):
            end = place + len(phrase)
            if end > covered and tuple(stems[place:end]) == phrase:
                placed += [(place, theme) for theme in themes]
                covered = end
    return placed


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    if word.isdigit():
        return "0"
    return _EDGE if word == "\n" else _LOOSE_END.sub("", _ENDING.sub("", word))


@cache
def _theme_index() -> dict[str, list[tuple[tuple[str, ...], set[str]]]]:
    """Phrases and their themes, by first stem, longest first."""
    themes: dict[tuple[str, ...], set[str]] = {}
    for language in LANGUAGES:
        for theme, phrases in table("themes", language).items():
            for phrase in phrases.split():
                stems = tuple(map(_stem, _TOKEN.findall(phrase)))
                themes.setdefault(stems, set()).add(f"<{theme}>")
    index: dict[str, list[tuple[tuple[str, ...], set[str]]]] = {}
    for stems in sorted(themes, key=len, reverse=True):
        index.setdefault(stems[0], []).append((stems, themes[stems]))
    return index
