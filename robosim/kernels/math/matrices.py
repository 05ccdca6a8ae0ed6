"""Small dense vectors and matrices of one world. Results lie in an arena, and last until that is emptied.

Each vector and row is padded with zeros, as `language.vectors` needs. A matrix has at least one row.
"""

from robosim.kernels.language import (
    Plain,
    Table,
    add_scaled,
    clear,
    copy,
    inner,
    kernel,
    padded,
    part,
    stage,
    with_padding,
)

Vector = Table[float]
Matrix = Table[Table[float]]


class Arena(Plain):
    numbers: Table[float]
    rows: Table[Table[float]]
    numbers_used: int
    rows_used: int


@kernel
def zeros(arena: Arena, count: int) -> Vector:
    room = part(arena.numbers, arena.numbers_used, padded(count))
    arena.numbers_used += len(room)
    clear(room)
    return part(room, 0, count)


@stage
def zero_matrix(arena: Arena, height: int, width: int) -> Matrix:
    matrix, numbers = part(arena.rows, arena.rows_used, height), zeros(arena, height * padded(width))
    arena.rows_used += height
    for row in range(height):
        matrix[row] = part(numbers, row * padded(width), width)
    return matrix


@stage
def diagonal_matrix(arena: Arena, diagonal: Vector) -> Matrix:
    matrix = zero_matrix(arena, len(diagonal), len(diagonal))
    for k in range(len(diagonal)):
        matrix[k][k] = diagonal[k]
    return matrix


@stage
def copied(arena: Arena, matrix: Matrix) -> Matrix:
    result = zero_matrix(arena, len(matrix), len(matrix[0]))
    for row in range(len(matrix)):
        copy(result[row], matrix[row])
    return result


@stage
def transposed(arena: Arena, matrix: Matrix) -> Matrix:
    result = zero_matrix(arena, len(matrix[0]), len(matrix))
    for row in range(len(matrix)):
        entries = matrix[row]
        for column in range(len(entries)):
            result[column][row] = entries[column]
    return result


@stage
def plus(arena: Arena, first: Vector, second: Vector, factor: float) -> Vector:
    """Return `first` + `factor` `second`."""
    result = zeros(arena, len(first))
    add_scaled(result, first, 1.0, second, factor)
    return result


@stage
def times(arena: Arena, matrix: Matrix, vector: Vector) -> Vector:
    """Return A x."""
    result = zeros(arena, len(matrix))
    for row in range(len(matrix)):
        result[row] = inner(vector, matrix[row])
    return result


@kernel
def _add_rows(target: Vector, weights: Vector, rows: Matrix) -> None:
    """Four rows share a pass, and none is made for four weights that are zero."""
    last, weights = len(rows) - 1, with_padding(weights)
    for k in range(0, len(rows), 4):
        a, b, c, d = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        if (a != 0.0) | (b != 0.0) | (c != 0.0) | (d != 0.0):
            second, third, fourth = rows[min(k + 1, last)], rows[min(k + 2, last)], rows[min(k + 3, last)]
            add_scaled(target, rows[k], a, second, b, third, c, fourth, d)


@stage
def combined(arena: Arena, weights: Vector, rows: Matrix) -> Vector:
    """Return xᵀ A."""
    result = zeros(arena, len(rows[0]))
    _add_rows(result, weights, rows)
    return result


@stage
def product(arena: Arena, left: Matrix, right: Matrix) -> Matrix:
    """Return A B, which is quickest where A is sparse."""
    result = zero_matrix(arena, len(left), len(right[0]))
    for row in range(len(left)):
        _add_rows(result[row], left[row], right)
    return result


@stage
def symmetric_product(arena: Arena, left: Matrix, right: Matrix) -> Matrix:
    """Return A Bᵀ, given that it is symmetric."""
    result = zero_matrix(arena, len(left), len(left))
    for row in range(len(left)):
        for column in range(row + 1):
            result[row][column] = result[column][row] = inner(left[row], right[column])
    return result


@stage
def sum_of_squares(arena: Arena, rows: Matrix, weights: Vector) -> Matrix:
    """Return Aᵀ diag(`weights`) A."""
    weighted = zero_matrix(arena, len(rows[0]), len(rows))
    for row in range(len(rows)):
        for column in range(len(weighted)):
            weighted[column][row] = rows[row][column] * weights[row]
    return product(arena, weighted, rows)
