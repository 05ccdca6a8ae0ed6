"""Typed values out of XML attributes. A bad one becomes a finding and a stand-in, so that reading goes on."""

import math
import re
from collections.abc import Collection, Sequence

from robosim.description import codes
from robosim.description.codes import Code
from robosim.description.markup import Node
from robosim.description.soundness import undefined_name
from robosim.diagnostics import Finding, Severity, Source, nearest
from robosim.formats import input_limits
from robosim.spatial import Array, frozen

Triple = tuple[float, float, float]
ZEROS: Triple = (0.0, 0.0, 0.0)

_WHOLE_NUMBERS = 1 << 32
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_ENDLESS = 1e300  # Where a format demands a number, the largest float stands for no limit.
_UNIT_TOLERANCE = 1e-3  # Axes are often rounded to three or four digits.


class Fields:
    """Reads the values of one named thing, such as a joint, and reports their faults under its name."""

    __slots__ = ("_has_tolerated", "findings", "kind", "name")

    def __init__(self, findings: list[Finding], kind: str = "", name: str | None = None) -> None:
        self.findings = findings
        self.kind = kind
        self.name = name
        self._has_tolerated = False

    @classmethod
    def named(cls, findings: list[Finding], node: Node) -> tuple["Fields", str]:
        """Return the fields and the name of an element that must have one."""
        name = cls(findings).text(node, "name")
        return cls(findings, node.tag, name or None), name

    @property
    def subject(self) -> str:
        """What messages call this thing."""
        return f"{self.kind} {self.name!r}" if self.name else self.kind

    def report(self, code: Code, source: Source, message: str, hint: str, is_note: bool = False) -> None:
        """Add a finding about this thing. `is_note` marks a case that does no harm."""
        code = code._replace(severity=Severity.NOTE) if is_note else code
        self.findings.append(code.at(source, f"{self.subject}: {message}" if self.kind else message, hint, self.name))

    def refuse(self, node: Node, attribute: str, problem: str, hint: str) -> None:
        """Report that an attribute's value cannot be used."""
        message = f"{_quoted(node, attribute)} {problem}"
        self.report(codes.BAD_VALUE, node.source_of(attribute), message, hint)

    def require(self, node: Node, *attributes: str) -> bool:
        """Report each attribute that is absent or blank, and return whether all are there."""
        absent = [name for name in attributes if not node.attributes.get(name, "").strip()]
        for name in absent:
            hint = _hint_for_missing(name, node.attributes.keys() - set(attributes), f'add {name}="..."')
            self.report(codes.MISSING_VALUE, node.source, f"<{node.tag}> has no {name}", hint)
        return not absent

    def references(self, node: Node, attributes: Sequence[str], kind: str, known: Collection[str]) -> list[str]:
        """Return the names in required attributes, or none after reporting those that are absent or not `known`."""
        if not self.require(node, *attributes):
            return []
        names = [node.attributes[attribute] for attribute in attributes]
        unknown = [name for name in names if name not in known]
        for name in unknown:
            source = node.source_of(attributes[names.index(name)])
            self.findings.append(undefined_name(self.subject, self.name, kind, name, known, source, len(self.findings)))
        return [] if unknown else names

    def child(self, node: Node, tag: str, required: bool = False) -> Node | None:
        """Return the child of which there should be one. Like ROS, take the first of several."""
        found = [child for child in node.children if child.tag == tag]
        if len(found) > 1:
            self.report(codes.IGNORED_ELEMENT, found[1].source, f"a second <{tag}> is ignored", "keep one of them")
        elif required and not found:
            hint = _hint_for_missing(tag, [child.tag for child in node.children], f"add <{tag}>")
            self.report(codes.MISSING_VALUE, node.source, f"<{node.tag}> has no <{tag}>", hint)
        return found[0] if found else None

    def text(self, node: Node, attribute: str) -> str:
        """Return a required attribute, or "" after reporting it."""
        value = node.attributes.get(attribute, "").strip()
        if not value:
            self.require(node, attribute)
        return value

    def choice(self, node: Node, attribute: str, choices: Collection[str], default: str) -> str:
        """Return one of a few keywords."""
        value = node.attributes.get(attribute, default).strip()
        if value in choices or attribute not in node.attributes:
            return value
        guess = nearest(value.lower(), choices)
        hint = f"did you mean {guess!r}?" if guess else f"use one of {', '.join(choices)}"
        self.refuse(node, attribute, "is unknown", hint)
        return default

    def flag(self, node: Node, attribute: str, default: bool = False) -> bool:
        """Return an attribute that is "true" or "false"."""
        return self.choice(node, attribute, ("true", "false"), str(default).lower()) == "true"

    def number(self, node: Node, attribute: str, default: float = 0.0, finite: bool = True) -> float:
        """Return one number. Only without `finite` may it be infinite or NaN."""
        text = node.attributes.get(attribute)
        if text is None:
            return default
        try:  # Nearly every number is plain, and loading is mostly this.
            if abs(value := float(text)) < input_limits.MAGNITUDE and "_" not in text:
                return value
        except ValueError:
            pass
        return self.numbers(node, attribute, (default,), finite=finite)[0]

    def integer(self, node: Node, attribute: str, default: int) -> int:
        """Return one whole number."""
        value = self.number(node, attribute, default)
        if value != int(value):
            self.refuse(node, attribute, "is not a whole number", "remove the fraction")
        elif abs(value) >= _WHOLE_NUMBERS:
            self.refuse(node, attribute, "is too large", "give a whole number of at most 32 bits")
            return default
        return int(value)

    def triple(self, node: Node, attribute: str, default: Triple = ZEROS, fewest: int = 3) -> Triple:
        """Return three numbers."""
        values = _floats(node.attributes.get(attribute, ""))
        is_plain = values is not None and len(values) == 3 and math.hypot(*values) < input_limits.MAGNITUDE
        x, y, z = values if values and is_plain else self.numbers(node, attribute, default, fewest)
        return x, y, z

    def numbers(
        self, node: Node, attribute: str, default: Sequence[float], fewest: int | None = None, finite: bool = True
    ) -> Sequence[float]:
        """Return as many numbers as `default` has. If only `fewest` or more are given, it supplies the rest."""
        if attribute not in node.attributes:
            return default
        most = len(default)
        values = self.sequence(node, attribute, range(most if fewest is None else fewest, most + 1), finite)
        return values if len(values) == most else (*values, *default[len(values) :])

    def sequence(self, node: Node, attribute: str, counts: range = range(1 << 62), finite: bool = True) -> list[float]:
        """Return the numbers that an attribute holds, or none if they are bad or their count is not in `counts`."""
        text = node.attributes.get(attribute, "")
        values = _floats(text)
        if values is None:
            values = self._tolerated(node, attribute, counts)
        if values is None:
            is_xacro = "${" in text or "$(" in text
            hint = "this is xacro that was not expanded" if is_xacro else "write plain numbers with no unit, as in 0.25"
            self.refuse(node, attribute, "is not a number" if counts[-1] == 1 else "is not a list of numbers", hint)
        elif len(values) not in counts:
            wanted = str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
            found = f"has {len(values)} number{'s' * (len(values) != 1)}"
            self.refuse(node, attribute, f"{found}, not {wanted}", f"give {wanted}, with spaces between them")
        elif finite and not math.hypot(*values) < input_limits.MAGNITUDE:
            self.refuse(
                node, attribute, "is not finite, or absurdly large", "look for a division by zero at its origin"
            )
        else:
            return values if finite else [value * math.inf if abs(value) >= _ENDLESS else value for value in values]
        return []

    def axis(self, node: Node, attribute: str, default: Triple, should_be_unit: bool) -> Array:
        """Return a unit vector (3)."""
        x, y, z = self.triple(node, attribute, default)
        length, source = math.hypot(x, y, z), node.source_of(attribute)
        if length < 1e-14:
            self.report(codes.ZERO_AXIS, source, "the axis is the zero vector", 'give a direction, such as "0 0 1"')
            return frozen(default)
        unit = (x / length, y / length, z / length)
        if should_be_unit and abs(length - 1) > _UNIT_TOLERANCE:
            message = f"the axis has length {length:.4g} and was scaled to 1; some tools scale the motion instead"
            self.report(codes.AXIS_NOT_UNIT, source, message, f'write xyz="{" ".join(f"{v:.6g}" for v in unit)}"')
        return frozen(unit)

    def _tolerated(self, node: Node, attribute: str, counts: range) -> list[float] | None:
        """Read decimal commas, commas between numbers, stray quotes and typeset minus signs, if unambiguous."""
        for spelling in respellings(node.attributes[attribute]):
            values = _floats(spelling)
            if values is not None and len(values) in counts:
                if not self._has_tolerated:  # Whoever wrote one such number wrote them all so.
                    message = read_as(node, attribute, spelling)
                    hint = "write numbers with a decimal point and only spaces between; ROS refuses these"
                    self.report(codes.TOLERATED_VALUE, node.source_of(attribute), message, hint)
                self._has_tolerated = True
                return values
        return None


def respellings(text: str) -> tuple[str, str]:
    """Return the text with its commas taken for decimal points, and with them taken for spaces."""
    text = text.replace("\N{MINUS SIGN}", "-").strip('"')
    return _DECIMAL_COMMA.sub(".", text), re.sub(", ?", " ", text)


def read_as(node: Node, attribute: str, spelling: str) -> str:
    """Return the words that say how an attribute was read."""
    return f'{_quoted(node, attribute)} was read as "{_short(" ".join(spelling.split()))}"'


def _floats(text: str) -> list[float] | None:
    try:
        return None if "_" in text else list(map(float, text.split()))
    except ValueError:
        return None


def _short(text: str) -> str:
    return text if len(text) <= 80 else text[:77] + "..."


def _quoted(node: Node, attribute: str) -> str:
    return f'<{node.tag}> {attribute}="{_short(" ".join(node.attributes.get(attribute, "").split()))}"'


def _hint_for_missing(wanted: str, present: Collection[str], otherwise: str) -> str:
    guess = nearest(wanted, set(present) - {wanted})
    return f"there is {guess!r}: did you mean {wanted!r}?" if guess else otherwise
