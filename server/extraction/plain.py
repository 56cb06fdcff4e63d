"""Text in an encoding that nobody declared."""

import codecs
import re
import unicodedata
from collections import Counter

from server.extraction.faults import UnreadableError

# UTF-32 LE comes before UTF-16 LE, whose mark it begins with.
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    "\ufeff".encode("gb18030"): "gb18030",
}
_LEGACY = ("gb18030", "big5", "cp1252")
# Windows and Hong Kong each added characters to Big5.
_BIG5 = ("cp950", "big5hkscs")
# For chardet's pick: the codecs that stand for it, and those it confuses with it in short texts.
_CONTESTS = {"gb18030": (("gb18030",), _BIG5), "big5hkscs": (_BIG5, ("gb18030",))}
_CONTROLS = rb"\x00-\x08\x0e-\x19\x1c-\x1f"
_CONTROL = re.compile(rb"[%s]" % _CONTROLS)
_TELLING = re.compile(rb"[%s\x80-\xff]" % _CONTROLS)
_UNLIKE_WESTERN = re.compile(rb"[\xa1-\xfe]{4}")
_SAMPLE_BYTES = 32_768
_LEAD_IN_BYTES = 64

# How odd it is to meet a character in a text. Only the order of sizes matters.
_COMMON, _ACCENTED, _RARE, _JUNK = 0.1, 0.5, 1.0, 5.0
_HANDICAP = 0.3
_MOST_JUNK = 0.05


def decode(data: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return _checked(data.removeprefix(mark).decode(encoding, "replace"))
    if not _CONTROL.search(data):
        try:
            return data.decode("utf-8")
        except UnicodeDecodeError:
            pass
    return _checked(data.decode(_guess(_sample(data)), "replace"))


def _sample(data: bytes) -> bytes:
    """The first stretch that is not plain ASCII, from an even offset for UTF-16's sake."""
    telling = _TELLING.search(data)
    start = max(0, telling.start() - _LEAD_IN_BYTES) // 2 * 2 if telling else 0
    return data[start : start + _SAMPLE_BYTES]


def _guess(sample: bytes) -> str:
    """chardet tells the legacy encodings apart, but misses short or Chinese UTF-16 and UTF-8
    with a bad byte. So its pick has to give a less odd text than those do."""
    import chardet

    detected = chardet.detect(sample, include_encodings=_LEGACY, compat_names=False)["encoding"]
    pick = codecs.lookup(detected or "cp1252").name
    unless_western = ("gb18030", *_BIG5) if _UNLIKE_WESTERN.search(sample) else ()
    favoured, rivals = _CONTESTS.get(pick, ((pick,), unless_western))
    handicaps = dict.fromkeys(("utf-8", *favoured), 0.0)
    handicaps |= dict.fromkeys((*rivals, "utf-16-le", "utf-16-be"), _HANDICAP)

    def oddness(encoding: str) -> float:
        counts = Counter(sample.decode(encoding, "replace"))
        return handicaps[encoding] + sum(_oddness(char) * n for char, n in counts.items())

    return min(handicaps, key=oddness)


def _oddness(char: str) -> float:
    if _is_junk(char):
        return _JUNK
    if char.isascii():
        return 0
    if char.encode("cp1252", "ignore"):
        return _ACCENTED
    # Both standards put punctuation first and the characters in daily use in one block.
    simplified, traditional = char.encode("gb2312", "ignore"), char.encode("big5", "ignore")
    everyday = b"\xa1" <= simplified < b"\xa4" or b"\xb0" <= simplified < b"\xd8"
    return _COMMON if everyday or b"\xa4\x40" <= traditional < b"\xc6\x80" else _RARE


def _is_junk(char: str) -> bool:
    unprintable = unicodedata.category(char) in ("Cc", "Co", "Cn") and char not in "\t\n\v\f\r"
    return unprintable or char == "\ufffd"


def _checked(text: str) -> str:
    sample = text[:_SAMPLE_BYTES]
    if sum(map(_is_junk, sample)) > max(1, _MOST_JUNK * len(sample)):
        raise UnreadableError("unknown_encoding")
    return text
