"""From a file to its text, whatever editor saved it."""

import codecs
import re

from robosim.description import codes
from robosim.diagnostics import Finding, Source
from robosim.readers import input_limits

# The first bytes of a wide encoding: its byte-order mark, or "<". UTF-32 comes first, as it starts like UTF-16.
_WIDE_STARTS = {
    "utf-32-le": (codecs.BOM_UTF32_LE, b"<\0\0\0"),
    "utf-32-be": (codecs.BOM_UTF32_BE, b"\0\0\0<"),
    "utf-16-le": (codecs.BOM_UTF16_LE, b"<\0"),
    "utf-16-be": (codecs.BOM_UTF16_BE, b"\0<"),
}
_USUAL_BYTES = 1 << 16
_DECLARED = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")


def read_text(file: str, findings: list[Finding], wanted_at: Source | None = None) -> str:
    """Return a file's text. A failure is laid at `wanted_at`, the element that asked for the file."""
    try:
        with open(file, "rb") as stream:
            data = stream.read(_USUAL_BYTES)  # Asking for the whole limit at once would allocate it.
            data += stream.read(input_limits.XML_BYTES) if len(data) == _USUAL_BYTES else b""
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        message = f"cannot read {file!r}: {reason}" if wanted_at else f"cannot read the file: {reason}"
        raise codes.UNREADABLE_FILE.error(wanted_at or Source(file), message, "check the path") from None
    check_size(len(data), file)
    return decode(data, file, findings)


def check_size(size: int, file: str | None) -> None:
    """Refuse a description of too many bytes."""
    if size > input_limits.XML_BYTES:
        message = f"the file is larger than {input_limits.XML_BYTES >> 20} MiB"
        raise codes.TOO_LARGE.error(Source(file, 1), message, "keep meshes in files of their own")


def decode(data: bytes, file: str | None, findings: list[Finding]) -> str:
    """Return the text in the encoding that it declares or, with a warning, in one that fits."""
    stated = _stated_encoding(data)
    if (text := _decoded(data, stated)) is not None:
        return text
    encoding = next(name for name in ("utf-8", "cp1252", "latin-1") if _decoded(data, name) is not None)
    message = f"the file is not in {stated}, as it should be; it was read as {encoding}"
    findings.append(codes.TOLERATED_XML.at(Source(file, 1), message, "save it as UTF-8, and declare that"))
    return data.decode(encoding)


def _stated_encoding(data: bytes) -> str:
    for encoding, starts in _WIDE_STARTS.items():
        if data.startswith(starts):
            return encoding
    if len(data) > 3 and data[1] == data[3] == 0 != data[0]:
        return "utf-16-le"
    declared = None if data.startswith(codecs.BOM_UTF8) else _DECLARED.search(data[:4096])
    return declared[1].decode("ascii") if declared else "utf-8"


def _decoded(data: bytes, encoding: str) -> str | None:
    try:
        text = data.decode(encoding)
    except (ValueError, LookupError):
        return None
    # Any even number of bytes decodes as UTF-16, but a wrongly declared file then has no tag left.
    return text if "<" in text or b"<" not in data else None
