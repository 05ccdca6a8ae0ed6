"""Least squares among the bodies that can exist.

The problem is convex: the squares of the errors and of the changes, with a barrier on each matrix that must stay
positive. The barrier is lowered step by step, and SciPy finds each minimum in the units that its Hessian gives.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from robosim.spatial import Array

_LOWEST_BARRIER, _ON_THE_EDGE = -7, 1e-11  # A power of ten, and an eigenvalue.
_ROUNDS, _CENTRED = 30, 1e-2
_ROWS_AT_ONCE = 8192


class Cone(NamedTuple):
    """`offset` + Σ x[`places`] · `slopes` must be positive definite."""

    places: list[int]
    offset: Array
    slopes: Array

    def at(self, x: Array) -> Array:
        return np.asarray(self.offset + np.tensordot(x[self.places], self.slopes, 1))


def triangle_of(rows: Array) -> Array:
    """Return a square matrix with the same products of columns."""
    triangle = np.zeros((rows.shape[1], rows.shape[1]))
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, rows[start : start + _ROWS_AT_ONCE]]), mode="r"))
    return triangle


def nonnegative_least_squares(A: Array, b: Array) -> tuple[Array, float]:
    """Return the x ≥ 0 with the least |A x − b|, and that. Older SciPy's `nnls` fails on dependent columns."""
    # SciPy gets only the triangle: on tall arrays, its threads and NumPy's would wait for each other.
    triangle = triangle_of(np.c_[A, b])
    sizes = np.linalg.norm(triangle, axis=0) + 1e-300
    found = optimize.lsq_linear(triangle[:, :-1] / sizes[:-1], triangle[:, -1] / sizes[-1], (0, np.inf), "bvls")
    return found.x * (sizes[-1] / sizes[:-1]), float(sizes[-1] * np.linalg.norm(found.fun))


def least_squares_within(A: Array, b: Array, cones: Sequence[Cone], start: Array) -> tuple[Array, bool]:
    """Return the x within the cones with the least |A x − b|² + |x|², and whether the search converged."""
    # One triangle stands for both sums of squares, and keeps the digits that AᵀA would lose.
    count = len(start)
    triangle = np.asarray(np.linalg.qr(np.block([[A, b[:, None]], [np.eye(count), np.zeros((count, 1))]]), mode="r"))
    R, aim, x, has_converged = triangle[:count, :count], triangle[:count, count], start, False
    highest = round(np.log10(np.sum((R @ x - aim) ** 2) + 1))
    for weight in 10.0 ** np.arange(highest, _LOWEST_BARRIER - 1, -1):
        for _ in range(_ROUNDS):
            x, has_converged = _Neighbourhood(R, aim, cones, x, weight).minimum()
            if any(np.linalg.eigvalsh(cone.at(x))[0] < _ON_THE_EDGE for cone in cones):
                return x, weight < 1
            if has_converged:
                break
    return x, has_converged


class _Neighbourhood:
    """The cost, over the barrier's weight, as a function of a step from x in whose units the Hessian there is one."""

    def __init__(self, R: Array, aim: Array, cones: Sequence[Cone], x: Array, weight: float) -> None:
        self._x, roots = x, [R / np.sqrt(weight)]
        for cone in cones:
            places, offset, slopes = cone
            inverse = np.linalg.inv(np.linalg.cholesky(cone.at(x)))
            roots.append(np.zeros((offset.size, len(x))))
            roots[-1][:, places] = (inverse @ slopes @ inverse.T).reshape(len(places), -1).T
        self._units = linalg.solve_triangular(np.linalg.qr(np.vstack(roots), mode="r"), np.eye(len(x)))
        squares = roots[0] @ self._units
        self._slope, self._curvature = (R @ x - aim) / np.sqrt(weight) @ squares, squares.T @ squares
        self._cones = [  # Those of one size, as one array: cones × steps × size × size.
            np.array([(root @ self._units).T.reshape(-1, size, size) for root in roots[1:] if len(root) == size * size])
            for size in {len(cone.offset) for cone in cones}
        ]
        self._last: tuple[bytes, tuple[float, Array, Array]] | None = None

    def minimum(self) -> tuple[Array, bool]:
        start = np.zeros(len(self._x))
        options = {"gtol": _CENTRED, "maxiter": 8, "max_trust_radius": 1e12}
        options["initial_trust_radius"] = max(1.0, float(np.linalg.norm(self._terms(start)[1])) / 4)
        options["maxiter"] += round(np.log2(options["initial_trust_radius"]))  # Enough to shrink it to one again.
        value, hessian = (lambda step: self._terms(step)[:2]), (lambda step: self._terms(step)[2])
        found = optimize.minimize(value, start, jac=True, hess=hessian, method="trust-ncg", options=options)
        return self._x + self._units @ found.x, bool(found.success)

    def _terms(self, step: Array) -> tuple[float, Array, Array]:
        if self._last is None or self._last[0] != step.tobytes():
            self._last = step.tobytes(), self._evaluated(step)
        return self._last[1]

    def _evaluated(self, step: Array) -> tuple[float, Array, Array]:
        gradient, hessian = self._slope + self._curvature @ step, self._curvature
        value = (self._slope + gradient) @ step / 2
        for slopes in self._cones:
            moments, axes = np.linalg.eigh(np.eye(slopes.shape[-1]) + np.einsum("s,csij->cij", step, slopes))
            if moments.min() < 1e-2:  # So near the edge, the next units would be poor.
                return np.inf, gradient, hessian
            inverse = axes / np.sqrt(moments)[:, None]
            pairs = np.einsum("cik,cjl->cklij", inverse, inverse).reshape(len(slopes), inverse[0].size, -1)
            seen = pairs @ slopes.reshape(*slopes.shape[:2], -1).swapaxes(1, 2)
            value, gradient = (
                value - np.log(moments).sum(),
                gradient - seen[:, :: slopes.shape[-1] + 1].sum(axis=(0, 1)),
            )
            hessian = hessian + (flat := seen.reshape(-1, len(step))).T @ flat
        return value, gradient, hessian
