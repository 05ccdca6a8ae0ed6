"""The kinds of finding that reading a file can give."""

from typing import NamedTuple

from robosim.diagnostics import DescriptionError, Finding, Severity, Source


class Code(NamedTuple):
    """A kind of finding. If it `refuses`, the file is no robot and does not load."""

    code: str
    name: str
    severity: Severity
    refuses: bool = False

    def at(self, source: Source, message: str, hint: str, element: str | None = None) -> Finding:
        """Return a finding of this kind."""
        return Finding(self.code, self.severity, message, element, source.file, source.line, hint)

    def error(self, source: Source, message: str, hint: str, element: str | None = None) -> DescriptionError:
        """Return the exception for a finding after which reading cannot go on."""
        return DescriptionError([self.at(source, message, hint, element)])


UNREADABLE_FILE = Code("XML001", "unreadable-file", Severity.ERROR, refuses=True)
MALFORMED_XML = Code("XML002", "malformed-xml", Severity.ERROR, refuses=True)
NOT_A_ROBOT = Code("XML003", "not-a-robot", Severity.ERROR, refuses=True)
TOO_LARGE = Code("XML004", "too-large", Severity.ERROR, refuses=True)
TOLERATED_XML = Code("XML005", "tolerated-xml", Severity.WARNING)

MISSING_VALUE = Code("VAL001", "missing-value", Severity.ERROR, refuses=True)
BAD_VALUE = Code("VAL002", "bad-value", Severity.ERROR, refuses=True)
TOLERATED_VALUE = Code("VAL003", "tolerated-value", Severity.WARNING)
IGNORED_ELEMENT = Code("VAL004", "ignored-element", Severity.WARNING)
EXTENSION = Code("VAL005", "extension", Severity.NOTE)

DUPLICATE_NAME = Code("TRE001", "duplicate-name", Severity.ERROR, refuses=True)
UNDEFINED_NAME = Code("TRE002", "undefined-name", Severity.ERROR, refuses=True)
SEVERAL_PARENTS = Code("TRE003", "several-parents", Severity.ERROR, refuses=True)
SEVERAL_ROOTS = Code("TRE004", "several-roots", Severity.ERROR, refuses=True)
NO_LINKS = Code("TRE005", "no-links", Severity.ERROR, refuses=True)
IMPOSSIBLE_JOINT = Code("TRE006", "impossible-joint", Severity.ERROR, refuses=True)
ZERO_AXIS = Code("TRE007", "zero-axis", Severity.ERROR, refuses=True)
AXIS_NOT_UNIT = Code("TRE008", "axis-not-unit", Severity.WARNING)
UNDECLARED_WORLD = Code("TRE009", "undeclared-world", Severity.WARNING)

MISSING_LIMIT = Code("LIM001", "missing-limit", Severity.ERROR)
MISSING_EFFORT_OR_VELOCITY = Code("LIM002", "missing-effort-or-velocity", Severity.ERROR)
IGNORED_LIMIT = Code("LIM003", "ignored-limit", Severity.WARNING)

ESTIMATED_INERTIA = Code("INE001", "estimated-inertia", Severity.WARNING)

# A load only meets these where it needs the mesh: for the inertia of an MJCF body that states none.
MISSING_MESH = Code("MSH001", "missing-mesh", Severity.ERROR, refuses=True)
UNREADABLE_MESH = Code("MSH002", "unreadable-mesh", Severity.ERROR, refuses=True)

XACRO_FAILED = Code("XAC001", "xacro-failed", Severity.ERROR, refuses=True)
XACRO_LEFTOVER = Code("XAC002", "xacro-leftover", Severity.WARNING)
XACRO_MESSAGE = Code("XAC003", "xacro-message", Severity.WARNING)
ABSENT_PACKAGE = Code("XAC004", "absent-package", Severity.WARNING)
NO_USABLE_DEFAULT = Code("XAC005", "no-usable-default", Severity.NOTE)

NOT_SIMULATED = Code("SIM001", "not-simulated", Severity.WARNING)

CODES = {value.code: value for value in list(globals().values()) if isinstance(value, Code)}
