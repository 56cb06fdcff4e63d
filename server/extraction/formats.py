"""Which reader a file needs. Each is imported only then, because a worker reads one file."""

import re
from collections.abc import Iterable

from server.extraction.faults import UnreadableError
from server.extraction.plain import decode

_TEXT_ENDINGS = {"", "txt", "text", "md", "markdown", "csv", "tsv"}
_DOCUMENT_ENDINGS = {"pdf", "docx"}
_PDF, _ZIP = b"%PDF-", b"PK\x03\x04"
_PDF_HEADER_WITHIN = 1024
# Word 97 files, and the wrapper that Word puts around a DOCX with a password.
_OLE = b"\xd0\xcf\x11\xe0"
_OLE_LOCK = "EncryptedPackage".encode("utf-16-le")
_OTHER_FORMATS = (_OLE, b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"\x1f\x8b", b"\x7fELF", b"{\\rtf")

# A long text is cleaned a piece at a time. A piece runs on to a line end, so as not to split one.
_PIECE = re.compile(r".{1,65536}[^\n]{0,1024}\n?", re.DOTALL)
_LINE_END = re.compile("\r{0,2}\n|[\r\v\f]")
# A terminal's colour codes, and control characters.
_UNPRINTABLE = re.compile(r"\x1b\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f\ufeff\ud800-\udfff]")


def read_text(data: bytes, ending: str, max_chars: int) -> str:
    """The first `max_chars` of the file's text. `ending` is in lower case, without the dot."""
    if not data:
        raise UnreadableError("file_empty")
    text = ""
    for piece in _pieces(data, ending):
        text += _UNPRINTABLE.sub("", _LINE_END.sub("\n", piece))
        if len(text) >= max_chars:
            break
    if not text.strip():
        raise UnreadableError("file_empty")
    return text[:max_chars]


def _pieces(data: bytes, ending: str) -> Iterable[str]:
    """A PDF or DOCX is known by its content. Text has no signature, so it needs its ending."""
    if data.startswith(_PDF) or (ending == "pdf" and _PDF in data[:_PDF_HEADER_WITHIN]):
        from server.extraction.pdf import read_pdf

        return read_pdf(data)
    if data.startswith(_ZIP):
        from server.extraction.word import read_docx

        return read_docx(data)
    if data.startswith(_OLE) and _OLE_LOCK in data:
        raise UnreadableError("file_locked")
    if data.startswith(_OTHER_FORMATS) or ending not in _TEXT_ENDINGS | _DOCUMENT_ENDINGS:
        raise UnreadableError("unsupported_format")
    if ending in _DOCUMENT_ENDINGS:
        raise UnreadableError("file_damaged")
    return (piece[0] for piece in _PIECE.finditer(decode(data)))
