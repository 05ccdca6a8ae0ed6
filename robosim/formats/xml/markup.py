"""XML elements and the numbers in them."""

import math
import re

import numpy as np
from lxml import etree
from numpy.typing import ArrayLike

from robosim.diagnostics import RobosimError
from robosim.spatial import Array

Element = etree._Element

# What stands for "no limit" where a format demands a number; the readers take it back as infinity.
_UNLIMITED = 1e308
_ROUNDING = 4 * np.finfo(np.float64).eps


def add(parent: Element | None, tag: str, /, **attributes: str | ArrayLike | None) -> Element:
    """Return a new last child of `parent`. Numbers keep every digit; attributes that are None are left out."""
    texts = {key: _text(value) for key, value in attributes.items() if value is not None}
    try:
        return etree.Element(tag, texts) if parent is None else etree.SubElement(parent, tag, texts)
    except ValueError:
        raise RobosimError(f"XML cannot hold the characters in <{tag}> {texts!r}") from None


def _text(value: str | ArrayLike) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    numbers = np.asarray(value, dtype=np.float64).ravel().tolist()
    return " ".join(
        repr((math.copysign(_UNLIMITED, x) if math.isinf(x) else x) + 0.0).removesuffix(".0") for x in numbers
    )


def tidy(values: ArrayLike) -> list[float]:
    """Return a computed vector without the rounding noise in its last bits: 0.3 for 0.30000000000000004."""
    numbers = np.asarray(values, dtype=np.float64).tolist()
    largest = max(map(abs, numbers))
    if not 0 < largest < math.inf:
        return list(numbers)
    digits = 12 - math.ceil(math.log10(largest))
    return [short if abs((short := round(x, digits)) - x) <= _ROUNDING * largest else x for x in numbers]


def unless(values: ArrayLike, default: ArrayLike) -> Array | None:
    """Return the numbers, or None if they are the format's default."""
    array = np.asarray(values, dtype=np.float64)
    return None if (array == default).all() else array


def is_identity(pose: Array, tolerance: float = 1e-15) -> bool:
    """Return whether a transform does nothing, but for rounding."""
    return bool(np.abs(pose - np.eye(4)).max() <= tolerance)


def serialized(root: Element) -> bytes:
    """Return the document as indented UTF-8.

    A dollar sign that would start a xacro expression is written by its number. Every XML reader takes that for the
    same text, and ours then sees no reason to expand the file.
    """
    text = etree.tostring(root, encoding="utf-8", pretty_print=True)
    return b'<?xml version="1.0" encoding="utf-8"?>\n' + re.sub(rb"\$(?=[{(])", b"&#36;", text)
