"""The pieces that messages are made of."""

from collections.abc import Iterable

from robosim.description import Joint, JointType, Link
from robosim.diagnostics import nearest
from robosim.geometry import Shape


def position_unit(joint: Joint) -> str:
    """Return the unit of a joint's position."""
    return "m" if joint.type is JointType.PRISMATIC else "rad"


def effort_unit(joint: Joint) -> str:
    """Return the unit of a joint's effort."""
    return "N" if joint.type is JointType.PRISMATIC else "N m"


def span(lower: float, upper: float, unit: str = "") -> str:
    """Return a range in words, such as "-1 to 2 rad"."""
    return f"{lower + 0.0:.5g} to {upper + 0.0:.5g} {unit}".rstrip()


def range_of(joint: Joint) -> str:
    """Return a joint's range in words."""
    return span(joint.lower, joint.upper, position_unit(joint))


def label_of(link: Link, shape: Shape) -> str:
    """Return the words for a link, and for its shape if that has a name."""
    return f"link {link.name!r}" + (f", shape {shape.name!r}" if shape.name else "")


def listed(names: Iterable[str], most: int = 6) -> str:
    """Return quoted names, with a count for those beyond the first `most`."""
    quoted = [repr(name) for name in dict.fromkeys(names)]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


def numbers(values: Iterable[float], digits: int = 4) -> str:
    """Return numbers as an attribute has them."""
    return " ".join(f"{round(value, 9) + 0.0:.{digits}g}" for value in values)


def counted(count: int, noun: str) -> str:
    """Return "1 error" or "2 errors"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def suggestion(name: str, candidates: Iterable[str], otherwise: str) -> str:
    """Return "did you mean ...?" if a candidate is near `name`."""
    guess = nearest(name, candidates)
    return f"did you mean {guess!r}?" if guess else otherwise
