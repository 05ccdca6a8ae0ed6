"""Rules that hold the way in which a link's inertia points against the way in which its shapes do.

Both are compared as the covariance of the mass, C = (tr I / 2 − I) / m, scaled to a trace of 1. A rod along x then
has diag(1, 0, 0), and two rods at right angles are √2 apart.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from robosim.description import Link
from robosim.description.phrases import numbers
from robosim.description.registry import Aspect, Family, Problem
from robosim.diagnostics import Severity
from robosim.geometry import Shape
from robosim.geometry.mass import combined
from robosim.spatial import Array
from robosim.validation.rules.solids import DIRECTIONS
from robosim.validation.rules.subject import Subject, place, shapes_of

rules = Family[Subject]()

_PRODUCTS = np.triu_indices(3, 1)


class _Comparison(NamedTuple):
    """`size` is the trace of the `stated` covariance over that of the `shapes`, before both were scaled."""

    link: Link
    shapes: Sequence[Shape]
    stated: Array
    shaped: Array
    size: float

    @property
    def misfit(self) -> float:
        return float(np.linalg.norm(self.stated - self.shaped))

    @property
    def misfit_if_turned(self) -> float:
        return float(np.linalg.norm(np.linalg.eigvalsh(self.stated) - np.linalg.eigvalsh(self.shaped)))

    @property
    def misfit_if_negated(self) -> float:
        return float(np.linalg.norm(2 * np.diag(self.stated.diagonal()) - self.stated - self.shaped))

    @property
    def sign(self) -> int:
        """1 if the products of inertia are plainly like the shapes', −1 if they are their opposite, else 0."""
        lengths = [np.linalg.norm(covariance[_PRODUCTS]) for covariance in (self.stated, self.shaped)]
        alignment = self.stated[_PRODUCTS] @ self.shaped[_PRODUCTS]
        return int(np.sign(alignment)) if min(lengths) > 0.025 and abs(alignment) > 0.9 * np.prod(lengths) else 0

    def problem(self, message: str, hint: str) -> Problem:
        source = self.link.sources.get("inertia", place(self.link, "inertial"))
        return Problem(source, self.link.name, f"link {self.link.name!r}: {message}", hint, Aspect.INERTIA)


@rules.rule("INE019", Severity.WARNING, once=True)
def products_of_wrong_sign(subject: Subject) -> Iterator[Problem]:
    """The products of inertia lean the mass the other way than the link's shapes lean.

    SolidWorks and some other CAD programs print +∫xy dm, and robot files take −∫xy dm. Or the numbers are those of
    the mirrored part. A slight lean counts only if most of the file's links have it the wrong way.

        Bad:  a link that rises along x and z, with ixz="0.004"
        Good: the same link with ixz="-0.004"
    """
    compared = list(_comparisons(subject))
    opposite = [one for one in compared if one.sign < 0]
    is_throughout = len(opposite) >= 3 * max(1, sum(one.sign > 0 for one in compared))
    for one in opposite:
        if is_throughout or one.misfit > max(0.15, 3 * one.misfit_if_negated):
            hint = f"in the link's axes, ixy ixz iyz would be {numbers(-one.link.inertia[_PRODUCTS])}"
            hint += "; negate them on every link from the same export" * is_throughout
            yield one.problem("the products of inertia have the opposite sign to those of its shapes", hint)


@rules.rule("INE018", Severity.WARNING, once=True)
def inertia_turned_against_shapes(subject: Subject) -> Iterator[Problem]:
    """The principal moments suit the link's shapes, but about other axes.

    A cylinder's formula is about z, and the shape was turned while the inertia was not. Or the tensor is in the CAD
    part's frame. It is only a note on a link that is fixed to one with ten times its mass.

        Bad:  a wheel on a y axle, with ixx="0.03" iyy="0.03" izz="0.06"
        Good: the same wheel with ixx="0.03" iyy="0.06" izz="0.03"
    """
    for one in _comparisons(subject):
        link = one.link
        if _is_turned(subject, one) and not _fits_collisions(subject, one):
            stated, shaped = (np.linalg.eigh(covariance) for covariance in (one.stated, one.shaped))
            is_long = shaped.eigenvalues[2] - shaped.eigenvalues[1] > shaped.eigenvalues[1] - shaped.eigenvalues[0]
            ours, theirs = (_direction(axes.eigenvectors[:, 2 if is_long else 0]) for axes in (stated, shaped))
            message = f"the inertia is that of a body that is {'long' if is_long else 'flat'} along {ours}"
            turn = shaped.eigenvectors @ stated.eigenvectors.T
            entries = (turn @ link.inertia @ turn.T)[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)]
            hint = f"turned to fit, ixx iyy izz ixy ixz iyz are {numbers(entries)} in the link's axes"
            is_slight = any(other.mass > 10 * link.mass for other in subject.bodies[subject.body_of[link.index]])
            yield one.problem(f"{message}, but its shapes are so along {theirs}", hint)._replace(is_note=is_slight)


def _comparisons(subject: Subject) -> Iterator[_Comparison]:
    """Yield one for each link that states an inertia of about the size of its shapes, and has no other part in it."""
    for link in subject.links:
        is_stated = link.mass > 0 and "inertial" in link.sources
        if is_stated and not subject.doubts.cover(link.name, Aspect.INERTIAL) and subject.shapes_are_trusted(link):
            body = subject.bodies[subject.body_of[link.index]]
            bare = (other for other in body if not other.mass and subject.parents[other.index] == link.index)
            one = _compared(subject, link, link.visuals or link.collisions)
            if one and 0.4 < one.size < 2 and not any(map(shapes_of, bare)):
                yield one


def _compared(subject: Subject, link: Link, shapes: Sequence[Shape]) -> _Comparison | None:
    whole = combined(subject.solid(shape).mass_properties() for shape in shapes)
    if not (whole.mass > 0 and np.trace(link.inertia) > 0 and np.trace(whole.inertia) > 0):
        return None
    stated, shaped = (np.eye(3) - 2 * inertia / np.trace(inertia) for inertia in (link.inertia, whole.inertia))
    size = np.trace(link.inertia) / link.mass / (np.trace(whole.inertia) / whole.mass)
    return _Comparison(link, shapes, stated, shaped, size)


def _is_turned(subject: Subject, one: _Comparison) -> bool:
    if one.misfit > max(0.45, 5 * one.misfit_if_turned):
        return True
    if not any(shape.mesh for shape in one.shapes) and one.misfit > max(0.1, 20 * one.misfit_if_turned):
        return True  # It came from the formula for this very shape.
    # No mass within a slab has a standard deviation of more than half its thickness.
    reach = np.max([subject.solid(shape).support(DIRECTIONS) for shape in one.shapes], axis=0)
    variances = np.sum(DIRECTIONS @ one.stated * DIRECTIONS, axis=1) * np.trace(one.link.inertia) / (2 * one.link.mass)
    return one.misfit > max(0.3, 3 * one.misfit_if_turned) and bool((4 * variances > (reach + reach[::-1]) ** 2).any())


def _fits_collisions(subject: Subject, one: _Comparison) -> bool:
    other = _compared(subject, one.link, one.link.collisions)
    return other is not None and other.misfit < one.misfit / 2


def _direction(axis: Array) -> str:
    main = int(np.abs(axis).argmax())
    return "xyz"[main] if abs(axis[main]) > 0.97 else f"({numbers((axis * np.sign(axis[main])).round(2))})"
