"""Examples taken from the docs, so that what a reader copies is what was tested."""

import re
from pathlib import Path

_DOCS = Path(__file__).parents[2] / "docs"


def example(page, containing):
    """The one fenced block on the page that holds this text."""
    blocks = re.findall(r"^```\w*\n(.*?)^```", (_DOCS / page).read_text("utf-8"), re.M | re.S)
    [block] = [block for block in blocks if containing in block]
    return block
