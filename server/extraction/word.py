"""A DOCX's text, with tables where they stand."""

import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from server.extraction.faults import UnreadableError

MAX_UNPACKED_BYTES = 50 * 1024 * 1024

_PARAGRAPH, _RUN, _ROW, _CELL = qn("w:p"), qn("w:r"), qn("w:tr"), qn("w:tc")
_TEXT_BOX, _FORMULA_TEXT = qn("w:txbxContent"), qn("m:t")
# Tracked deletions, and the second copy of a text box that is kept for old versions of Word.
_UNSEEN = {
    qn("w:del"),
    qn("w:moveFrom"),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
_BEFORE_THE_BODY = (RELATIONSHIP_TYPE.HEADER,)
_AFTER_THE_BODY = (
    RELATIONSHIP_TYPE.FOOTNOTES,
    RELATIONSHIP_TYPE.ENDNOTES,
    RELATIONSHIP_TYPE.FOOTER,
)
_LIBXML_OUT_OF_MEMORY = 2
# What zipfile, zlib, lxml (a SyntaxError) and python-docx raise for a broken file.
_BROKEN = (
    BadZipFile,
    zlib.error,
    EOFError,
    SyntaxError,
    KeyError,
    ValueError,
    AttributeError,
    NotImplementedError,
)


def read_docx(data: bytes) -> Iterator[str]:
    """Yield a line for each paragraph and each table row."""
    try:
        _check_archive(data)
        document = docx.Document(BytesIO(data))
        yield from _margins(document, _BEFORE_THE_BODY)
        yield from (f"{line}\n" for line in _lines(document.element.body))
        yield from _margins(document, _AFTER_THE_BODY)
    except _BROKEN as error:
        exhausted = getattr(error, "code", None) == _LIBXML_OUT_OF_MEMORY
        raise UnreadableError("file_too_complex" if exhausted else "file_damaged") from None


def _check_archive(data: bytes) -> None:
    with ZipFile(BytesIO(data)) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise UnreadableError("file_unpacks_too_large")
        if any(member.flag_bits & 1 for member in members):
            raise UnreadableError("file_locked")
        if not any(member.filename.startswith("word/") for member in members):
            raise UnreadableError("unsupported_format")
        if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
            raise UnreadableError("file_damaged")
        # Sizes can lie. Reading in small steps stops at the declared one, and fails the checksum.
        for member in members:
            with archive.open(member) as content:
                while content.read(1 << 16):
                    pass


def _margins(document: Any, kinds: tuple[str, ...]) -> Iterator[str]:
    """Headers, footers or notes. Sections often repeat a header, which is given once."""
    related = [link for link in document.part.rels.values() if not link.is_external]
    parts = [link.target_part for kind in kinds for link in related if link.reltype == kind]
    lines = (line.strip() for part in parts for line in _lines(parse_xml(part.blob)))
    return (f"{line}\n" for line in dict.fromkeys(lines) if line)


def _lines(container: Any) -> Iterator[str]:
    for block in _outermost(container, _PARAGRAPH, _ROW):
        if block.tag == _ROW:
            yield " | ".join(" ".join(_lines(cell)).strip() for cell in _outermost(block, _CELL))
        else:
            yield "".join(run.text or "" for run in _outermost(block, _RUN, _FORMULA_TEXT))
            for box in _outermost(block, _TEXT_BOX):
                yield from _lines(box)


def _outermost(element: Any, *tags: str) -> Iterator[Any]:
    """Look through links, content controls and tracked insertions, which python-docx's own
    `paragraphs` and `tables` do not all do."""
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _outermost(child, *tags)
