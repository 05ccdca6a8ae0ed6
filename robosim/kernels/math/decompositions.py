"""Inverses, singular values and bounded quadratic programs, for the matrices of `matrices`."""

from robosim.kernels.language import (
    add_scaled,
    clamp,
    copy,
    inner,
    kernel,
    padded,
    part,
    rotate_pair,
    scale,
    sqrt,
    stage,
)
from robosim.kernels.math.elimination import eliminate, substitute
from robosim.kernels.math.matrices import Arena, Matrix, Vector, copied, plus, product, transposed, zero_matrix, zeros

_SINGULAR = 1e-15  # A pivot that is a smaller share of its diagonal entry is rounding.
_JACOBI_SWEEPS, _PIVOTING_PATIENCE = 30, 3


@stage
def inverted(arena: Arena, matrix: Matrix) -> tuple[Matrix, bool]:
    """Return the inverse of a symmetric matrix by Gauss–Jordan elimination, and whether that is positive definite."""
    result = copied(arena, matrix)
    for k in range(len(result)):
        line = result[k]
        if not line[k] > _SINGULAR * abs(matrix[k][k]):
            return result, False
        per_pivot = 1.0 / line[k]
        for index in range(len(result)):
            row = result[index]
            if row[k] != 0.0 and index != k:
                factor = -row[k] * per_pivot
                add_scaled(row, line, factor)
                row[k] = factor
        scale(line, per_pivot)
        line[k] = per_pivot
    return result, True


@stage
def solution(arena: Arena, matrix: Matrix, right: Vector) -> Vector:
    """Return the x of A x = b, by elimination with pivoting. Spoils A."""
    x, size = plus(arena, right, right, 0.0), len(matrix)
    for k in range(size):
        for other in range(k + 1, size):
            if abs(matrix[other][k]) > 10.0 * abs(matrix[k][k]):
                matrix[k], matrix[other], x[k], x[other] = matrix[other], matrix[k], x[other], x[k]
        per_pivot = 1.0 / matrix[k][k]
        for other in range(k + 1, size):
            factor = -matrix[other][k] * per_pivot
            add_scaled(matrix[other], matrix[k], factor)
            x[other] += factor * x[k]
    for k in range(size - 1, -1, -1):
        total = x[k]
        for later in range(k + 1, size):
            total -= matrix[k][later] * x[later]
        x[k] = total / matrix[k][k]
    return x


@stage
def singular_rows(arena: Arena, matrix: Matrix, turn: Matrix, tolerance: float) -> Matrix:
    """Return Uᵀ A = Σ Vᵀ, by one-sided Jacobi rotations: orthogonal rows, as long as the singular values.

    `turn` becomes Uᵀ. It must come in orthogonal, and the nearer it is to the answer the fewer sweeps are needed.
    The `tolerance` is the cosine that may be left between two rows.
    """
    rows, total = product(arena, turn, matrix), 0.0
    sizes = zeros(arena, len(rows))
    for _ in range(_JACOBI_SWEEPS):
        is_far = False
        for k in range(len(rows)):
            sizes[k] = inner(rows[k], rows[k])
            total = max(total, sizes[k])
        for gap in range(1, len(rows)):  # In this order, a rotation seldom waits for the one before.
            for k in range(len(rows) - gap):
                a, b, shared = sizes[k], sizes[k + gap], inner(rows[k], rows[k + gap])
                if shared * shared > tolerance * tolerance * a * b and min(a, b) > 1e-30 * total:
                    is_far |= shared * shared > tolerance * a * b  # Each sweep squares the error.
                    half = 0.5 * (b - a)
                    tangent = shared / (half + sqrt(half * half + shared * shared) * (-1.0 if half < 0.0 else 1.0))
                    cosine = 1.0 / sqrt(1.0 + tangent * tangent)
                    rotate_pair(rows[k], rows[k + gap], cosine, cosine * tangent)
                    rotate_pair(turn[k], turn[k + gap], cosine, cosine * tangent)
                    sizes[k], sizes[k + gap] = a - tangent * shared, b + tangent * shared
        if not is_far:
            break
    return rows


@stage
def pseudo_inverse(arena: Arena, matrix: Matrix, cutoff: float) -> Matrix:
    """Singular values below `cutoff` times the largest count as zero."""
    turn, largest = zero_matrix(arena, len(matrix), len(matrix)), 0.0
    for k in range(len(turn)):
        turn[k][k] = 1.0
    rows = singular_rows(arena, matrix, turn, 1e-12)
    for row in rows:
        largest = max(inner(row, row), largest)
    for row in rows:
        size = inner(row, row)
        scale(row, 1.0 / size if size > cutoff * cutoff * largest else 0.0)
    return product(arena, transposed(arena, rows), turn)


@stage
def bounded_minimum(
    arena: Arena, hessian: Matrix, slope: Vector, lower: Vector, upper: Vector, sides: Vector
) -> Vector:
    """Return the x within bounds with the least ½ xᵀ H x + `slope` · x, by block principal pivoting (Júdice and Pires).

    `sides` is a guess, and then says, which bound holds each entry: −1 the lower, 1 the upper, and 0 none.
    """
    size, fewest, patience = len(slope), len(slope) + 1, 0
    x, step, wanted, pivots = zeros(arena, size), zeros(arena, size), zeros(arena, size), zeros(arena, size)
    system = zeros(arena, size * padded(size + 1))
    for _ in range(20 + 10 * size):
        for k in range(size):
            x[k] = lower[k] if sides[k] < 0.0 else upper[k] if sides[k] > 0.0 else 0.0
        for k in range(size):
            line = part(system, k * padded(size + 1), size + 1)
            copy(line, hessian[k])
            line[size], pivots[k] = slope[k] + inner(x, hessian[k]), 1.0 - abs(sides[k])
        eliminate(system, pivots)
        substitute(system, pivots, step)
        add_scaled(x, step, 1.0)
        wrong, last = 0, 0
        for k in range(size):
            wanted[k] = _side(x[k], lower[k], upper[k], sides[k], slope[k], inner(x, hessian[k]))
            if wanted[k] != sides[k]:
                wrong, last = wrong + 1, k
        if not wrong:
            break
        fewest, patience = (wrong, _PIVOTING_PATIENCE) if wrong < fewest else (fewest, patience - 1)
        if patience >= 0:
            copy(sides, wanted)
        else:  # Changing only the last is slow, but cannot go round in circles.
            sides[last] = wanted[last]
    for k in range(size):
        x[k] = clamp(x[k], lower[k], upper[k])
    return x


@kernel
def _side(x: float, lower: float, upper: float, side: float, slope: float, curving: float) -> float:
    if side == 0.0:
        return -1.0 if x < lower else 1.0 if x > upper else 0.0
    return 0.0 if side * (slope + curving) > 1e-12 * (abs(slope) + abs(curving)) else side
