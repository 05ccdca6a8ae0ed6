"""Which rules are reported."""

from collections.abc import Iterable

from robosim.description.codes import CODES
from robosim.description.phrases import suggestion
from robosim.description.reading import Reading
from robosim.diagnostics import Finding
from robosim.formats.text_files import InputError
from robosim.validation.rules import RULES


def codes_of(selectors: str | Iterable[str]) -> frozenset[str]:
    """Return the codes that selectors stand for. One is a code, the start of some, a rule's name, or "ALL"."""
    words = [selectors] if isinstance(selectors, str) else selectors
    return frozenset(code for word in words for selector in word.replace(",", " ").split() for code in _codes(selector))


def is_fatal(finding: Finding, reading: Reading) -> bool:
    """Return whether the file does not load because of this finding. Nothing hides such a one."""
    return not reading.is_sound and finding.code in CODES and CODES[finding.code].refuses


def _codes(selector: str) -> list[str]:
    start = "" if selector.upper() == "ALL" else selector.upper()
    matches = [code for code, rule in RULES.items() if code.startswith(start) or rule.name == selector.lower()]
    if not matches:
        known = [*RULES, *(rule.name for rule in RULES.values())]
        hint = suggestion(selector if "-" in selector else start, known, "`robosim explain` lists the rules")
        raise InputError(f"no rule is called {selector!r}; {hint}")
    return matches
