"""Patterns for reading a message, and a scanner that lets each part of it be read only once.

The patterns are in `prompts/<language>/planning_times.toml` and `planning_talk.toml`, and both
languages always apply. Each line of a pattern is one alternative, tried in order. `<name>` stands
for an entry of `[words]`, a named group carries a value, and `•` is text that was already taken.
They see lower case, half-width forms and simplified script.
"""

import unicodedata
from collections.abc import Iterator
from functools import cache

import regex

from coach.files.references import find
from memory.script import simplified
from prompts import Language, load

Match = regex.Match[str]

TAKEN = "•"
# Text that is kept as it is, and never read as a time.
KEPT = "\ufffc"

_FILES = ("planning_times", "planning_talk")
_LITERAL = regex.compile(
    r"https?://[!-~]+|《[^《》]{1,80}》|(?<=\S )[\"“][^\"“”]{1,80}[\"”]"
    r"|\b[\w-]{1,80}\.(?:pdf|docx?|txt|md|csv|xlsx?|pptx?)\b",
    regex.ASCII,
)
_HAN = regex.compile(r"\p{Han}")


def patterns(name: str, folded: str) -> list[regex.Pattern[str]]:
    """Chinese comes first, because it may hold a clock in digits that English would also take."""
    languages: tuple[Language, ...] = ("zh", "en") if _HAN.search(folded) else ("en",)
    return [_compiled(name, language) for language in languages]


@cache
def _compiled(name: str, language: Language) -> regex.Pattern[str]:
    table = next(t for file in _FILES if name in (t := load(file, language))["patterns"])
    return regex.compile(_expand(table["patterns"][name], table["words"]), regex.ASCII)


def _expand(source: str, words: dict[str, str]) -> str:
    lines = [line for line in source.splitlines() if line and not line.startswith("#")]
    return regex.sub(
        r"(?<!\?P)<([a-z_]+)>",
        lambda word: f"(?:{_expand(words[word[1]], words)})",
        "|".join(lines),
    )


def search(name: str, folded: str) -> Match | None:
    return next(filter(None, (pattern.search(folded) for pattern in patterns(name, folded))), None)


def match(name: str, folded: str, start: int = 0) -> Match | None:
    return next(
        filter(None, (pattern.match(folded, start) for pattern in patterns(name, folded))), None
    )


def fullmatch(name: str, folded: str) -> Match | None:
    return next(
        filter(None, (pattern.fullmatch(folded) for pattern in patterns(name, folded))), None
    )


def groups(found: Match) -> dict[str, str]:
    """The named groups that took part."""
    return {name: text for name, text in found.groupdict().items() if text is not None}


def fold(text: str) -> str:
    """The form that patterns see. Each character stays in its place, so spans carry over."""
    plain = "".join(map(_fold_character, _without_files(text)))
    if _HAN.search(plain) and len(simple := simplified(plain)) == len(plain):
        plain = simple
    return _LITERAL.sub(lambda literal: KEPT * len(literal[0]), plain)


def _without_files(text: str) -> str:
    for file in find(text):
        text = text[: file.start] + KEPT * (file.end - file.start) + text[file.end :]
    return text


def _fold_character(character: str) -> str:
    if character == TAKEN:
        return "·"
    folded = unicodedata.normalize("NFKC", character).lower()
    return folded if len(folded) == 1 else character


class Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = fold(text)

    def take(self, name: str, mark: str = TAKEN) -> list[Match]:
        """Every match in the order of the text. Later patterns no longer see them."""
        return sorted(self._take(name, mark), key=lambda found: found.start())

    def _take(self, name: str, mark: str) -> Iterator[Match]:
        for pattern in patterns(name, self.folded):
            for found in pattern.finditer(self.folded):
                start, end = found.span()
                self.folded = self.folded[:start] + mark * (end - start) + self.folded[end:]
                yield found

    def taken_since(self, earlier: str) -> list[str]:
        """The user's own words for what was taken since `folded` was `earlier`."""
        new = "".join(KEPT if a == TAKEN else b for a, b in zip(earlier, self.folded, strict=True))
        runs = regex.finditer(f"{TAKEN}+(?: {TAKEN}+)*", new)
        return [self.text[run.start() : run.end()] for run in runs]
