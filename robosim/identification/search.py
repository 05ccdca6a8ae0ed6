"""The search for the most likely `Scalars`, and how sure it is.

`Residuals` take many candidates at once (C×n), so that they can run side by side, and give errors in units of their
noise (C×m).
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize
from scipy.stats import qmc

from robosim.identification.results import Parameter
from robosim.identification.scalars import Scalars
from robosim.spatial import Array

Residuals = Callable[[Array], Array]

_STEP = 0.02  # Of the differences. It spans the small jumps that sticking and impacts make.
_SMOOTH = 0.9  # The cosine between two estimates of a slope, from which on they agree.
_TWINS = 0.998  # The cosine between the slopes of two parameters, from which on they count as one.
_MANY = 12  # Parameters, from which on the search saves half of the differences.
_REACH = 2.5  # The widths on either side of its start that the first search covers.
_INSIDE = 1e-2  # SciPy's first trust region would be as small as the way to a bound.
_UNSEEN = 4.0  # The rise in χ² below which a change does not show.
_FAINT = 2e-5  # The information in a sum of parameters, against that in each, that the differences' own errors make.
_IDENTIFIED, _NO_PRIOR = 0.2, 10.0


def explore(cost: Residuals, scalars: Scalars, start: Array, generations: int, tick: Callable[[], object]) -> Array:
    """Return a rough point that is no worse than `start`. To keep the search small, a kind moves as one."""
    kinds = list(dict.fromkeys(scalar.kind for scalar in scalars.each))
    shares = np.array([[scalar.kind == kind for scalar in scalars.each] for kind in kinds]) * _REACH * scalars.widths
    ends = [
        (
            max(((scalars.lower - start)[own] / row[own]).min(), -1),
            min(((scalars.upper - start)[own] / row[own]).max(), 1),
        )
        for row, own in zip(shares, shares > 0, strict=True)
    ]
    population = qmc.scale(qmc.Halton(len(kinds), seed=0).random(6 + 5 * len(kinds)), *np.transpose(ends))
    population[0] = 0.0

    def costs(shifts: Array) -> Array:
        tick()
        points = scalars.within(start + shifts.T @ shares)
        return np.asarray(cost(points) + 1e-2 * np.mean(((points - scalars.origin) / scalars.widths) ** 2, axis=1))

    options = {"init": population, "maxiter": generations, "seed": 0, "polish": False, "tol": 0, "atol": 0.01}
    found = optimize.differential_evolution(costs, ends, vectorized=True, updating="deferred", **options)
    return scalars.within(start + found.x @ shares)


def refine(
    residuals: Residuals, scalars: Scalars, start: Array, iterations: int, tick: Callable[[], object] = tuple
) -> tuple[Array, bool]:
    """Return the nearest minimum of the squared residuals and changes to the file, and whether it was reached."""
    start = np.clip(start, scalars.lower + _INSIDE, scalars.upper - _INSIDE)

    @lru_cache(maxsize=1)
    def at(step: tuple[float, ...]) -> Array:
        tick()
        return np.asarray(residuals((start + step)[None])[0])

    def errors(step: Array) -> Array:
        return np.asarray(np.r_[at(tuple(step)), (start + step - scalars.origin) / scalars.widths])

    def slopes(step: Array) -> Array:
        middle = at(tuple(step)) if len(start) > _MANY else None
        return np.vstack([jacobian(residuals, scalars, start + step, middle=middle), np.diag(1 / scalars.widths)])

    bounds = scalars.lower - start, scalars.upper - start
    found = optimize.least_squares(errors, 0 * start, slopes, bounds, ftol=1e-3, xtol=1e-3, max_nfev=iterations)
    gain = found.grad @ np.linalg.lstsq(found.jac.T @ found.jac, found.grad, rcond=None)[0]
    return start + found.x, bool(found.status > 0 or gain < len(start))


def jacobian(
    residuals: Residuals, scalars: Scalars, point: Array, step: float = _STEP, middle: Array | None = None
) -> Array:
    """Return the residuals' slopes (m×n) by central differences, or by forward ones from those in the `middle`."""
    if middle is not None:
        steps = np.where(point + step < scalars.upper, step, -step)
        return np.asarray((residuals(point + np.diag(steps)) - middle).T / steps)
    ahead, behind = (scalars.within(point + sign * step * np.eye(len(point))) for sign in (1, -1))
    slopes = residuals(ahead)
    slopes -= residuals(behind)
    return np.asarray(slopes.T / (ahead - behind).diagonal())


class Posterior(NamedTuple):
    """The best `values`, and the `information` (n×n) that the log has about their point."""

    scalars: Scalars
    values: Array
    information: Array
    is_kept: NDArray[np.bool_]

    def covariance(self, widths: float = 1.0) -> Array:
        """Return that of the point, if the file is right within so many widths."""
        # Near zero, a width in the search's coordinates reaches much further than its slope there says.
        own = np.maximum(
            self.scalars.widths, np.sinh(self.scalars.widths) / np.hypot(self.values / self.scalars.scales, 1)
        )
        return np.asarray(np.linalg.inv(self.information + np.diag((widths * own) ** -2.0)))

    def parameters(self) -> dict[str, Parameter]:
        scalars = self.scalars
        deviations = np.sqrt(self.covariance().diagonal()) * np.hypot(self.values, scalars.scales)
        is_shown = np.sqrt(self.covariance(_NO_PRIOR).diagonal()) < _IDENTIFIED * np.minimum(scalars.widths, 1) ** 2
        columns = zip(scalars.each, self.values, deviations, is_shown & ~self.is_kept, self.is_kept, strict=True)
        return {
            scalar.name: Parameter(float(value), float(deviation), bool(shown), bool(kept), scalar.before, scalar.unit)
            for scalar, value, deviation, shown, kept in columns
        }


def posterior(residuals: Residuals, scalars: Scalars, point: Array) -> Posterior:
    """Return what is known at the best point. What does not show goes back to the file's value."""
    # The jumps of a rough motion look like slopes. Those near the point and further out differ, so they drop out.
    inner = jacobian(residuals, scalars, point)
    outer = 2 * jacobian(residuals, scalars, point, 2 * _STEP) - inner
    _merge_twins(inner, outer)
    products = inner.T @ outer
    # Where the two disagree, how a parameter trades against the others is noise too.
    agreement = products.diagonal() / (np.linalg.norm(inner, axis=0) * np.linalg.norm(outer, axis=0) + 1e-300)
    trust = np.clip(agreement / _SMOOTH, 0.0, 1.0) ** 2
    products *= np.where(np.eye(len(point)), trust > 0, np.outer(trust, trust))
    sizes = np.sqrt(np.abs(products.diagonal())) + 1e-9
    strengths, axes = np.linalg.eigh((products + products.T) / 2 / np.outer(sizes, sizes))
    information = (axes * np.where(strengths > _FAINT, strengths, 0.0)) @ axes.T * np.outer(sizes, sizes)
    is_kept, least = np.zeros(len(point), dtype=bool), np.sum(residuals(point[None]) ** 2)
    for index in np.flatnonzero(information.diagonal() * scalars.widths**2 < _UNSEEN):
        is_kept[index] = True
        is_kept[index] = np.sum(residuals(np.where(is_kept, scalars.origin, point)[None]) ** 2) < least + _UNSEEN
    values = np.where((scalars.lower == 0) & (point < _INSIDE / 10), 0.0, scalars.values(point))
    return Posterior(scalars, np.where(is_kept, scalars.before, values), information, is_kept)


def _merge_twins(inner: Array, outer: Array) -> None:
    """Only the integrator tells a joint's damping from its servo's, so such slopes are made exactly parallel."""
    products = inner.T @ inner
    sizes = np.sqrt(products.diagonal())
    for first, second in np.argwhere(np.triu(np.abs(products) > _TWINS * np.outer(sizes, sizes), 1)):
        for slopes in (inner, outer):
            slopes[:, second] = slopes[:, first] * products[first, second] / products[first, first]
