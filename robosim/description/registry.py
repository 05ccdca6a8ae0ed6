"""Rules: each has a stable code, a name, a severity, and one text for `robosim explain` and the manual."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from typing import Generic, NamedTuple, TypeVar

from robosim.description.phrases import listed
from robosim.diagnostics import Finding, Severity, Source

_Input = TypeVar("_Input")


class Aspect(Flag):
    """A part of a joint or link that can be wrong on its own."""

    NONE = 0
    RANGE = auto()
    EFFORT = auto()
    VELOCITY = auto()
    MASS = auto()
    INERTIA = auto()
    SHAPES = auto()
    ANGLE_UNIT = auto()  # Of the whole file, whose element is None.
    LIMITS = RANGE | EFFORT | VELOCITY
    INERTIAL = MASS | INERTIA
    ALL = LIMITS | INERTIAL | SHAPES


class Doubts:
    """What has been found wrong so far. Later rules leave it alone, so that one cause gives one finding."""

    def __init__(self) -> None:
        self._aspects: dict[str | None, Aspect] = {}

    def add(self, element: str | None, aspect: Aspect) -> None:
        """Record that this aspect of the named element is wrong."""
        self._aspects[element] = self._aspects.get(element, Aspect.NONE) | aspect

    def cover(self, element: str | None, aspect: Aspect) -> bool:
        """Return whether any part of this aspect of the named element is known to be wrong."""
        return element in self._aspects and bool(self._aspects[element] & aspect)


class Problem(NamedTuple):
    """What a rule yields. It is dropped if an earlier rule has already faulted `about` on this element.

    `likewise` names the further elements that have the same fault from the same cause. `is_note` marks a case that
    is probably meant, whatever the rule's severity.
    """

    source: Source
    element: str | None
    message: str
    hint: str
    about: Aspect = Aspect.NONE
    likewise: tuple[str, ...] = ()
    is_note: bool = False


def as_one(problems: Sequence[Problem], hint: str) -> Problem:
    """Return the problems that a single cause gives many elements as one, on the first."""
    first, *others = problems
    names = tuple(str(other.element) for other in others)
    return first._replace(message=f"{first.message}; likewise {listed(names, most=12)}", hint=hint, likewise=names)


@dataclass(frozen=True, slots=True)
class Rule:
    """A kind of finding. `text` is Markdown whose first paragraph says what is wrong.

    If it is said `once`, many findings in one file have one cause, such as the exporter, and are reported as one.
    """

    code: str
    name: str
    severity: Severity
    text: str
    once: bool = False

    @property
    def summary(self) -> str:
        """The first paragraph, on one line."""
        return " ".join(self.text.split("\n\n")[0].split())

    def finding(self, problem: Problem) -> Finding:
        """Return a problem as a finding of this kind."""
        severity = Severity.NOTE if problem.is_note else self.severity
        return Finding(self.code, severity, problem.message, problem.element, *problem.source, problem.hint)


RULES: dict[str, Rule] = {}


def declare(code: str, name: str, severity: Severity, text: str, once: bool = False) -> Rule:
    """Register a kind of finding."""
    if code in RULES:
        raise ValueError(f"two rules have the code {code}")
    RULES[code] = Rule(code, name, severity, inspect.cleandoc(text), once)
    return RULES[code]


class Family(Generic[_Input]):
    """Rules that look at the same input. They run in the order written: causes before their effects."""

    def __init__(self) -> None:
        self._checks: list[tuple[Rule, Callable[[_Input], Iterable[Problem]]]] = []

    def rule(
        self, code: str, severity: Severity, once: bool = False
    ) -> Callable[[Callable[[_Input], Iterable[Problem]]], Rule]:
        """Return a decorator that makes a function a rule, named after it and explained by its docstring."""

        def register(check: Callable[[_Input], Iterable[Problem]]) -> Rule:
            rule = declare(code, check.__name__.replace("_", "-"), severity, check.__doc__ or "", once)
            self._checks.append((rule, check))
            return rule

        return register

    def run(self, checked: _Input, doubts: Doubts) -> Iterator[Finding]:
        """Yield the findings of every rule, and add what they fault to `doubts`."""
        for rule, check in self._checks:
            fresh = [problem for problem in check(checked) if not doubts.cover(problem.element, problem.about)]
            for problem in fresh:
                for element in (problem.element, *problem.likewise):
                    doubts.add(element, problem.about)
                yield rule.finding(problem)
