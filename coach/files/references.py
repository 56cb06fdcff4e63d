"""The placeholder that cites a file inside a message: `<file:abc123 name='报告.pdf'>`."""

import re
from dataclasses import dataclass

_ESCAPES = {"&": "&amp;", "'": "&#39;", "<": "&lt;", ">": "&gt;", "\n": "&#10;"}
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()}
_ESCAPE = re.compile("|".join(_UNESCAPES))

_ID = "[A-Za-z0-9_-]{1,64}"
# A name typed by hand may hold a bare `'` or `>`, so only the two together end it. It never runs
# into the next placeholder: a broken one cannot swallow a good one, and the search stays linear.
_PLACEHOLDER = re.compile(
    rf"<file:(?P<id>{_ID})"
    rf"""(?: name=(?P<quote>['"])(?P<name>(?:(?!<file:{_ID}(?:>| name=)).)*?)(?P=quote))?>"""
)


@dataclass(frozen=True, slots=True)
class Reference:
    """`text[start:end]` is the placeholder. The id decides; the name is only for display."""

    id: str
    name: str
    start: int
    end: int


def placeholder(id: str, name: str) -> str:
    return f"<file:{id} name='{name.translate(str.maketrans(_ESCAPES))}'>"


def find(text: str) -> list[Reference]:
    return [
        Reference(match["id"], _name(match), *match.span()) for match in _PLACEHOLDER.finditer(text)
    ]


def with_names(text: str) -> str:
    """The text as a person would read it, with each file's name in quotes."""
    return _PLACEHOLDER.sub(lambda match: f"“{_name(match) or match['id']}”", text)


def _name(match: re.Match[str]) -> str:
    return _ESCAPE.sub(lambda escape: _UNESCAPES[escape[0]], match["name"] or "")
