"""Keeping a text's file placeholders whole when it is cut or rewritten."""

from coach.files.references import find, placeholder

_NAME_KEPT = 120


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, never ending inside a placeholder."""
    if len(text) <= limit:
        return text
    end = next((file.start for file in find(text) if file.start < limit - 1 < file.end), limit - 1)
    return text[:end].rstrip() + "…"


def citing(text: str, sources: str, limit: int) -> str:
    """`text`, cut to fit, and then each file that only `sources` cite."""
    files = {f.id: placeholder(f.id, f.name[:_NAME_KEPT]) for f in find(sources)}
    text = clip(text, max(limit - sum(len(cited) + 1 for cited in files.values()), 1))
    present = {file.id for file in find(text)}
    return " ".join([text, *(cited for id, cited in files.items() if id not in present)])
