"""A height field's top by its cells, which needs no tree. All is in the solid's frame.

Cell i has the grid points from i to i + `columns` + 1, and the triangles 2i and 2i + 1 on either side of that diagonal.
"""

from robosim.kernels.language import kernel, maximum, minimum, stage
from robosim.kernels.math.algebra import ZERO, Mat3, Pose, Vec3, unit
from robosim.kernels.records.solids import Solid

_FLAT = 0.02  # In slops.


@kernel
def is_over_grid(field: Solid, point: Vec3, inset: float) -> bool:
    """Say whether a point is above the bottom of a height field, and so far within its rim."""
    size = field.size
    return len(field.grid) > 0 and max(abs(point.x) - size.x, abs(point.y) - size.y) < -inset and point.z > -size.z


@kernel
def _place(field: Solid, x: float, y: float) -> tuple[float, float]:
    """Return a column and a row with their fractions, within the grid."""
    return (
        minimum(maximum((x + field.size.x) / field.cell.x, 0.0), field.columns - 1.000_000_001),
        minimum(maximum((y + field.size.y) / field.cell.y, 0.0), field.rows - 1.000_000_001),
    )


@kernel
def cell_at(field: Solid, x: float, y: float) -> tuple[int, int]:
    column, row = _place(field, x, y)
    return int(column), int(row)


@kernel
def cell_heights(field: Solid, column: int, row: int) -> tuple[float, float, float, float]:
    """Return those of a cell's corners, anticlockwise."""
    grid, at = field.grid, row * field.columns + column
    return grid[at].height, grid[at + 1].height, grid[at + field.columns + 1].height, grid[at + field.columns].height


@kernel
def cell_triangle(field: Solid, column: int, row: int, half: int) -> Mat3:
    a, b, c, d = cell_heights(field, column, row)
    x, y = column * field.cell.x - field.size.x, row * field.cell.y - field.size.y
    first, far = Vec3(x, y, a), Vec3(x + field.cell.x, y + field.cell.y, c)
    return Mat3(first, far, Vec3(x, far.y, d)) if half else Mat3(first, Vec3(far.x, y, b), far)


@kernel
def plane_of_cells(
    field: Solid, first_column: int, first_row: int, last_column: int, last_row: int
) -> tuple[bool, Pose]:
    """Return whether these cells lie in one plane, and a pose whose origin is on it and whose z is its normal."""
    grid, cell, start = field.grid, field.cell, first_row * field.columns + first_column
    columns, rows, height = last_column - first_column + 1, last_row - first_row + 1, grid[start].height
    along = (grid[start + columns].height - height) / columns
    across = (grid[start + rows * field.columns].height - height) / rows
    normal = unit(Vec3(-along / cell.x, -across / cell.y, 1.0))
    origin = Vec3(first_column * cell.x - field.size.x, first_row * cell.y - field.size.y, height)
    plane = Pose(Mat3(ZERO, ZERO, normal), origin + normal * field.rounding)
    for row in range(rows + 1):
        for column in range(columns + 1):
            rise = grid[start + row * field.columns + column].height - height
            if abs(rise - along * column - across * row) > _FLAT * field.slop:
                return False, plane
    return True, plane


@stage
def top_at(field: Solid, point: Vec3) -> tuple[float, int]:
    """Return the height under or over a point, and the triangle there."""
    x, y = _place(field, point.x, point.y)
    column, row = int(x), int(y)
    (a, b, c, d), x, y = cell_heights(field, column, row), x - column, y - row
    height = a + (d - a) * y + (c - d) * x if y > x else a + (b - a) * x + (c - b) * y
    return height, 2 * (row * field.columns + column) + (y > x)
