"""The most likely unknowns, given the equations and that the file is roughly right, and how sure they are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, ndimage, signal

from robosim.description import Joint
from robosim.description.phrases import listed
from robosim.identification import search
from robosim.identification.equations import Equations
from robosim.identification.results import Parameter
from robosim.identification.scalars import Scalars, of_joint, of_mass
from robosim.identification.solving import Cone, least_squares_within, triangle_of
from robosim.identification.unknowns import PSEUDO_INERTIAS, Unknowns
from robosim.robot import Robot
from robosim.spatial import Array

_UNSEEN = 2.0  # An unknown is kept if a change by its whole scale would show as less than so many deviations.
_IDENTIFIED = 0.1  # The share of its first uncertainty that an identified value has at most.
_LEAST_SHARE = 1e-4  # A body keeps so much of the file's, so that rounding cannot make it impossible.
_FAR_WORSE = 2.0  # For the sum of the squared errors.
_OUTLYING, _MOST_OUTLIERS, _PASSES = 5.0, 0.1, 4  # Times the error that a tenth of the samples exceed; and a share.
_BEST_FIT = 1e-5  # No model is trusted to more than this share of the efforts.


class Estimate(NamedTuple):
    values: Array
    parameters: dict[str, Parameter]
    warnings: list[str]


class System:
    """The equations as A x = b, for the changes x from `start` in units of `scales`, and with a noise of one.

    `start` is the file, but for its `impossible` links. Each joint is weighed by the `noise` that a plain fit leaves.
    """

    def __init__(self, equations: Equations, unknowns: Unknowns, joints: Sequence[Joint]) -> None:
        self.equations, self.unknowns, self.scales = equations, unknowns, _scales(equations, unknowns, joints)
        self.start, self.impossible = unknowns.possible(self.scales)
        self.errors = equations.measured - equations.predicted - equations.columns @ (self.start - unknowns.before)
        floors = _BEST_FIT * np.abs(equations.measured).max() * np.ones(len(joints))
        self.weigh(30 * floors)
        for _ in range(2):
            self.weigh(np.maximum(_noise_of(self.left(self.plain())), floors))

    def weigh(self, noise: Array) -> None:
        self.noise, self.b = noise, (self.errors / noise).ravel()
        self.A = (self.equations.columns * (self.scales / noise[:, None])).reshape(-1, len(self.start))

    def plain(self) -> Array:
        """Return the unknowns by least squares, with no constraint."""
        products = self.A.T @ self.A + np.eye(len(self.start))
        return np.asarray(self.start + self.scales * np.linalg.solve(products, self.A.T @ self.b))

    def left(self, values: Array) -> Array:
        """Return the errors (n×k) that these unknowns leave."""
        return np.asarray(self.errors - self.equations.columns @ (values - self.start))

    def basis(self) -> Array:
        """Return orthonormal columns for all that the unknowns can explain."""
        strengths, axes = np.linalg.eigh(self.A.T @ self.A)
        is_shown = strengths > max(1.0, 1e-13 * strengths[-1])
        return np.asarray(self.A @ (axes[:, is_shown] / np.sqrt(strengths[is_shown])))


def outliers(equations: Equations, unknowns: Unknowns, joints: Sequence[Joint]) -> NDArray[np.bool_]:
    """Return the few times whose errors dwarf the rest's, as when a sensor drops out or the robot is knocked."""
    is_outlier = np.zeros(len(equations.time), dtype=bool)
    speeds = np.abs(equations.speeds).max(axis=1)
    is_moving = speeds >= 0.05 * np.quantile(speeds, 0.99)  # A long rest must not set the standard.
    spreads = np.ptp(np.quantile(equations.measured[is_moving], (0.05, 0.95), axis=0), axis=0)
    for _ in range(_PASSES if equations.measured.any() else 0):
        plain = System(equations.part(~is_outlier), unknowns, joints).plain()
        errors = np.abs(equations.measured - equations.predicted - equations.columns @ (plain - unknowns.before))
        usual = np.maximum(*(np.quantile(some, 0.9, axis=0) for some in (errors, errors[is_moving])))
        bound = _OUTLYING * usual + 0.05 * np.maximum(spreads, 0.1 * spreads.max()) + 1e-9
        found = ndimage.binary_dilation((errors > bound).any(axis=1), iterations=2)
        if (found == is_outlier).all() or found.mean() > _MOST_OUTLIERS:
            break
        is_outlier = found
    return is_outlier


def estimate(system: System) -> Estimate:
    """Return the best unknowns among those that can exist."""
    unknowns, start, scales, impossible = system.unknowns, system.start, system.scales, system.impossible
    triangle = triangle_of(np.c_[system.A, system.b])
    A, b = triangle[:, :-1], triangle[:, -1]
    is_seen = np.linalg.norm(A, axis=0) > _UNSEEN
    values, has_converged = _best(A, b, unknowns, start, scales, is_seen, len(system.b))
    for link, body in zip(unknowns.links, unknowns.bodies, strict=True):
        if not is_seen[body].any() and link not in impossible:
            values[body] = unknowns.before[body]
    warnings = (
        [] if has_converged else ["the optimisation did not converge; the values can exist, but are not the best"]
    )
    if impossible:
        names = listed(link.name for link in impossible)
        warnings.append(f"the file's inertia of {names} cannot exist; the fit began at the nearest that can")
    system.weigh(np.maximum(_noise_of(system.left(values)), system.noise))  # What the constraints leave counts too.
    return Estimate(values, _parameters(unknowns, values, start, scales, system.A), warnings)


def estimate_singly(system: System, masses: Sequence[tuple[str, str]]) -> Estimate:
    """Return the best unknowns if only these masses and centres may change, in which efforts are not linear."""
    unknowns = system.unknowns
    scalars, places = _scalars(system, unknowns.robot, masses)
    point = scalars.origin
    for _ in range(2):
        residuals = _residuals(system, scalars, places, unknowns.before)
        point, has_converged = search.refine(residuals, scalars, point, 200)
        values = unknowns.with_stated(unknowns.before, places, scalars.values(point))
        system.weigh(np.maximum(_noise_of(system.left(values)), system.noise))
    found = search.posterior(_residuals(system, scalars, places, unknowns.before), scalars, point)
    warnings = [] if has_converged else ["the optimisation did not converge"]
    return Estimate(unknowns.with_stated(unknowns.before, places, found.values), found.parameters(), warnings)


def posterior_at(system: System, found: Estimate, masses: Sequence[tuple[str, str]]) -> search.Posterior:
    """Return what the log says of those of the estimate's numbers in which worlds can differ."""
    scalars, places = _scalars(system, system.unknowns.robot_with(found.values), masses, with_tendons=False)
    slopes = search.jacobian(_residuals(system, scalars, places, found.values), scalars, scalars.origin, 1e-4)
    is_kept = np.array([found.parameters[s.name].is_kept or (s.kind == "mass" and not s.before) for s in scalars.each])
    return search.Posterior(scalars, scalars.before, slopes.T @ slopes, is_kept)


def _scalars(
    system: System, robot: Robot, masses: Sequence[tuple[str, str]], with_tendons: bool = True
) -> tuple[Scalars, list[int]]:
    """Return these masses and the losses, with their places among the unknowns."""
    names = [name for name, _ in system.unknowns.names_and_units()]
    each = [of_mass(robot, robot.link(name), kind) for name, kind in masses]
    places = [names.index(scalar.name) for scalar in each]
    for place, (owner, kind) in enumerate(system.unknowns.losses, 10 * len(system.unknowns.links)):
        if isinstance(owner, Joint):
            each.append(of_joint(robot.joint(owner.name), kind, system.scales[place]))
        elif with_tendons:
            scalar = of_joint(robot.joint(owner.joints[-1]), kind, system.scales[place])
            each.append(scalar._replace(owner=owner.name, before=getattr(owner, kind)))
        places += [place] * (len(each) - len(places))
    return Scalars(each), places


def _residuals(system: System, scalars: Scalars, places: list[int], others: Array) -> search.Residuals:
    triangle = triangle_of(np.c_[system.A, system.b])

    def residuals(points: Array) -> Array:
        values = np.array([system.unknowns.with_stated(others, places, row) for row in scalars.values(points)])
        return np.asarray((values - system.start) / system.scales @ triangle[:-1, :-1].T - triangle[:-1, -1])

    return residuals


def _scales(equations: Equations, unknowns: Unknowns, joints: Sequence[Joint]) -> Array:
    """Return by how much each unknown may well be wrong. A loss may explain all of its joint's effort."""
    efforts, speeds, accelerations = (
        np.abs(values).max(axis=0) for values in (equations.measured, equations.speeds, equations.accelerations)
    )
    efforts, dofs = np.maximum(efforts, 1e-3 * efforts.max()), [joint.v_index for joint in joints]
    of_kind = {"damping": np.maximum(speeds, 0.1), "armature": np.maximum(accelerations, 0.1)}
    losses = [
        (efforts / of_kind.get(kind, 1.0))[row[dofs] != 0].max()
        for (_, kind), row in zip(unknowns.losses, unknowns.rows, strict=True)
    ]
    predicted = np.linalg.norm(equations.predicted)
    heavier = np.clip(np.linalg.norm(equations.measured) / predicted, 1.0, 1e3) if predicted else 1.0
    return np.asarray(np.r_[unknowns.inertial_scales(heavier), losses])


def _noise_of(errors: Array) -> Array:
    """Return the deviation of the white noise that would mislead a fit as much as each joint's errors do."""
    count = len(errors)
    products = signal.fftconvolve(errors, errors[::-1], axes=0)[count - 1 : count + count // 10] / count
    is_related = np.minimum.accumulate(products > 0)
    return np.asarray(np.sqrt(np.maximum(2 * (products * is_related).sum(axis=0) - products[0], 0.0)))


def _best(
    A: Array, b: Array, unknowns: Unknowns, start: Array, scales: Array, is_seen: NDArray[np.bool_], count: int
) -> tuple[Array, bool]:
    """Keep what the log does not show, unless the bodies that it does show could then not exist."""

    def misfit(values: Array) -> float:
        return float(np.sum((A @ ((values - start) / scales) - b) ** 2))

    held, is_free = _solved(A, b, unknowns, start, scales, is_seen), is_seen.copy()
    for body in unknowns.bodies:
        is_free[body] = is_seen[body].any()
    if misfit(held[0]) < _FAR_WORSE * count:
        return held
    freed = _solved(A, b, unknowns, start, scales, is_free)
    return freed if _FAR_WORSE * misfit(freed[0]) < misfit(held[0]) else held


def _solved(
    A: Array, b: Array, unknowns: Unknowns, start: Array, scales: Array, is_seen: NDArray[np.bool_]
) -> tuple[Array, bool]:
    values, place_of, cones = start.copy(), np.cumsum(is_seen) - 1, []
    if not is_seen.any():
        return values, True
    for body in unknowns.bodies:
        if (free := is_seen[body]).any():
            offset = (1 - _LEAST_SHARE) * np.tensordot(start[body] / scales[body], PSEUDO_INERTIAS, 1)
            cones.append(Cone(place_of[body][free].tolist(), offset, PSEUDO_INERTIAS[free]))
    is_loss = [False] * 10 * len(unknowns.links) + [kind != "offset" for _, kind in unknowns.losses]
    first, losses = np.zeros(len(start)), np.flatnonzero(is_seen & is_loss)
    for index in losses:
        cones.append(Cone([place_of[index]], np.array([[start[index] / scales[index]]]), np.ones((1, 1, 1))))
        first[index] = 0.01 + max(-start[index] / scales[index], 0.0)
    changes, has_converged = least_squares_within(A[:, is_seen], b, cones, first[is_seen])
    values[is_seen] += changes * scales[is_seen]
    values[losses] *= values[losses] > 1e-7 * scales[losses]  # Only the barrier keeps these from zero.
    return values, has_converged


def _parameters(unknowns: Unknowns, values: Array, start: Array, scales: Array, A: Array) -> dict[str, Parameter]:
    stated, before = unknowns.as_in_files(values), unknowns.as_in_files(unknowns.before)
    # A file's numbers are not linear in the unknowns. A massless link takes its slopes from its slight mass at `start`.
    at = np.where(values == unknowns.before, start, values)
    probes = 1e-9 * np.diag(scales)
    slopes = np.array([unknowns.as_in_files(at + probe) - unknowns.as_in_files(at - probe) for probe in probes]) / 2e-9
    root = triangle_of(np.vstack([triangle_of(A), np.eye(len(values))]))
    deviations = np.linalg.norm(linalg.solve_triangular(root, slopes, trans="T"), axis=0)
    is_kept = np.abs(stated - before) <= 1e-12 * np.abs(before)
    is_identified = deviations < _IDENTIFIED * np.linalg.norm(slopes, axis=0)
    columns = zip(stated, deviations, is_identified, is_kept & ~is_identified, before, strict=True)
    return {
        name: Parameter(float(value), float(deviation), bool(identified), bool(kept), float(old), unit)
        for (name, unit), (value, deviation, identified, kept, old) in zip(
            unknowns.names_and_units(), columns, strict=True
        )
    }
