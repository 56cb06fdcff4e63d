"""Everything the product says or listens for, as TOML files with one folder per language."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, Literal, get_args

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = get_args(Language)


@cache
def load(name: str, language: Language | None = None) -> dict[str, Any]:
    """Read `<language>/<name>.toml`, or `<name>.toml` for what no language owns.

    Every caller gets the same object, so none may change it.
    """
    folder = files(__name__) / language if language else files(__name__)
    return tomllib.loads((folder / f"{name}.toml").read_text(encoding="utf-8"))
