"""The most likely unknowns, given the equations and that the file is roughly right, and how sure they are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, signal

from robosim.description import Joint
from robosim.description.phrases import listed
from robosim.identification.equations import Equations
from robosim.identification.results import Parameter
from robosim.identification.solving import Cone, least_squares_within
from robosim.identification.unknowns import PSEUDO_INERTIAS, Unknowns
from robosim.spatial import Array

_UNSEEN = 2.0  # An unknown is kept if a change by its whole scale would show as less than so many deviations.
_IDENTIFIED = 0.1  # The share of its first uncertainty that an identified value has at most.
_LEAST_SHARE = 1e-4  # A body keeps so much of the file's, so that rounding cannot make it impossible.
_FAR_WORSE = 2.0  # For the sum of the squared errors.
_BEST_FIT = 1e-5  # No model is trusted to more than this share of the efforts.


class Estimate(NamedTuple):
    values: Array
    parameters: dict[str, Parameter]
    warnings: list[str]


def estimate(equations: Equations, unknowns: Unknowns, joints: Sequence[Joint]) -> Estimate:
    scales = _scales(equations, unknowns, joints)
    start, impossible = unknowns.possible(scales)
    columns = equations.columns * scales
    errors = equations.measured - equations.predicted - equations.columns @ (start - unknowns.before)
    floors = _BEST_FIT * np.abs(equations.measured).max() * np.ones(len(joints))
    noise = 30 * floors
    for _ in range(2):  # Each joint is weighed by the noise that a plain fit leaves.
        A, b = (columns / noise[:, None]).reshape(-1, len(start)), (errors / noise).ravel()
        plain = linalg.solve(A.T @ A + np.eye(len(start)), A.T @ b, assume_a="sym")
        noise = np.maximum(_noise_of(errors - columns @ plain), floors)
    A, b = (columns / noise[:, None]).reshape(-1, len(start)), (errors / noise).ravel()
    is_seen = np.linalg.norm(A, axis=0) > _UNSEEN
    values, has_converged = _best(A, b, unknowns, start, scales, is_seen)
    for link, body in zip(unknowns.links, unknowns.bodies, strict=True):
        if not is_seen[body].any() and link not in impossible:
            values[body] = unknowns.before[body]
    warnings = (
        [] if has_converged else ["the optimisation did not converge; the values can exist, but are not the best"]
    )
    if impossible:
        names = listed(link.name for link in impossible)
        warnings.append(f"the file's inertia of {names} cannot exist; the fit began at the nearest that can")
    # What the constraints leave unexplained counts as noise too.
    left = np.maximum(_noise_of(errors - equations.columns @ (values - start)), noise)
    A = (columns / left[:, None]).reshape(A.shape)
    return Estimate(values, _parameters(unknowns, values, start, scales, A), warnings)


def _scales(equations: Equations, unknowns: Unknowns, joints: Sequence[Joint]) -> Array:
    """Return by how much each unknown may well be wrong. A loss may explain all of its joint's effort."""
    efforts = np.abs(equations.measured).max(axis=0)
    efforts, (speeds, accelerations) = np.maximum(efforts, 1e-3 * efforts.max()), equations.ranges.max(axis=0).T
    of_kind = {"damping": np.maximum(speeds, 0.1), "friction": 1.0, "armature": np.maximum(accelerations, 0.1)}
    losses = [(efforts / of_kind[kind])[joints.index(joint)] for joint, kind in unknowns.losses]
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
    A: Array, b: Array, unknowns: Unknowns, start: Array, scales: Array, is_seen: NDArray[np.bool_]
) -> tuple[Array, bool]:
    """Keep what the log does not show, unless the bodies that it does show could then not exist."""

    def misfit(values: Array) -> float:
        return float(np.sum((A @ ((values - start) / scales) - b) ** 2))

    held, is_free = _solved(A, b, unknowns, start, scales, is_seen), is_seen.copy()
    for body in unknowns.bodies:
        is_free[body] = is_seen[body].any()
    if misfit(held[0]) < _FAR_WORSE * len(b):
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
    first, losses = np.zeros(len(start)), np.flatnonzero(is_seen & (np.arange(len(start)) >= 10 * len(unknowns.links)))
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
    root = np.linalg.qr(np.vstack([A, np.eye(len(values))]), mode="r")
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
