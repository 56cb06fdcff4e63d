"""Traditional Chinese script to simplified, so that word lists need only one of them."""

from collections.abc import Callable
from functools import cache


def simplified(text: str) -> str:
    """A lone surrogate, which OpenCC refuses, becomes a question mark."""
    return text if text.isascii() else _converter()(text.encode(errors="replace").decode())


@cache
def _converter() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert
