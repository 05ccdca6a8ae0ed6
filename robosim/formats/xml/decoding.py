"""From a file to its text, whatever editor saved it."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar

from robosim.description import codes
from robosim.diagnostics import Finding, Source
from robosim.files import decoded
from robosim.formats import input_limits
from robosim.formats.sought import note_sought

# What is read in place of some files, by their real paths, so that a repair can be tried before it is written.
DRAFTS: ContextVar[Mapping[str, bytes]] = ContextVar("drafts")

_USUAL_BYTES = 1 << 16
_DECLARED = re.compile(rb"""\s*+<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")


def read_text(file: str, findings: list[Finding], wanted_at: Source | None = None) -> str:
    """Return a file's text. A failure is laid at `wanted_at`, the element that asked for the file."""
    note_sought([file])
    if (drafts := DRAFTS.get(None)) and (draft := drafts.get(os.path.realpath(file))) is not None:
        return decode(draft, file, findings)[0]
    try:
        with open(file, "rb") as stream:
            data = stream.read(_USUAL_BYTES)  # Asking for the whole limit at once would allocate it.
            data += stream.read(input_limits.XML_BYTES) if len(data) == _USUAL_BYTES else b""
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        message = f"cannot read {file!r}: {reason}" if wanted_at else f"cannot read the file: {reason}"
        raise codes.UNREADABLE_FILE.error(wanted_at or Source(file), message, "check the path") from None
    check_size(len(data), file)
    return decode(data, file, findings)[0]


def check_size(size: int, file: str | None) -> None:
    """Refuse a description of too many bytes."""
    if size > input_limits.XML_BYTES:
        message = f"the file is larger than {input_limits.XML_BYTES >> 20} MiB"
        raise codes.TOO_LARGE.error(Source(file, 1), message, "keep meshes in files of their own")


def decode(data: bytes, file: str | None, findings: list[Finding]) -> tuple[str, str]:
    """Return the text and its encoding: the one that XML prescribes or, with a warning, one that fits."""
    declaration = _DECLARED.match(data)
    stated = declaration[1].decode() if declaration else "utf-8"
    with suppress(LookupError, UnicodeError):
        if "<".encode(stated) == b"<":  # Otherwise the declaration could not have been read.
            return data.decode(stated), stated
    try:
        text, encoding = decoded(data)
    except UnicodeError as error:
        raise codes.MALFORMED_XML.error(Source(file), f"the text is damaged: {error}", "save it again") from None
    if encoding != "utf-16":
        message = f"the file is not in {stated}, as it should be; it was read as {encoding.removeprefix('sloppy-')}"
        findings.append(codes.TOLERATED_XML.at(Source(file, 1), message, "save it as UTF-8, and declare that"))
    return text, encoding
