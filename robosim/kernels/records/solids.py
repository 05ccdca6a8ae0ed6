"""The records of the narrow phase, which examines one pair of shapes in one world."""

from robosim.kernels.language import Plain, Real, Table, Value
from robosim.kernels.math.algebra import Mat3, Pose, Vec3
from robosim.kernels.math.spatial import Spatial


class SimplexVertex(Value):
    """A corner of GJK's simplex: the support point on the first shape, and its offset from that on the second."""

    on_first: Vec3
    offset: Vec3


class SeparatingAxis(Value):
    """An axis between two geoms, in the frame of each, and how far each reaches along it towards the other."""

    first_axis: Vec3
    second_axis: Vec3
    first_extent: Real
    second_extent: Real


class ContactPoint(Value):
    """A point of a pair, with the fields of these names in `Contact`."""

    position: Vec3
    normal: Vec3
    gap: Real
    slack: Real
    load_depth: Real


class Face(Plain):
    normal: Vec3
    corners: Table[int]


class Vertex(Plain):
    position: Vec3
    faces: Table[int]


class Candidates(Plain):
    """One number of the vertices that a search compares: first come all their x, then their y, z and indices."""

    number: float


class Facet(Plain):
    """A triangle of the polytope that measures a deep overlap."""

    a: int
    b: int
    c: int
    normal: Vec3
    distance: float


class Triangle(Plain):
    corners: Mat3
    is_in_shell: bool  # It belongs to a closed part of its mesh.


class Node(Plain):
    """A box around some triangles, with z along their mean normal. `tables.triangles` has the order."""

    pose: Pose
    size: Vec3


class GridPoint(Plain):
    height: float


class Solid(Plain):
    """A core, grown by `rounding`. It holds a ball of `inner_radius`, and fits one of `radius`.

    It is convex, unless it consists of `triangles`.
    """

    index: int
    kind: int
    size: Vec3
    rounding: float
    radius: float
    inner_radius: float
    slop: float
    vertices: Table[Vertex]
    faces: Table[Face]
    support_map_cells: int  # These three are a `tables.support_maps.SupportMap`.
    support_map: Table[int]
    candidates: Table[Candidates]
    is_rough: bool  # A hull with neighbouring faces that are almost in one plane, as scans and fine meshes have.
    triangles: Table[Triangle]
    nodes: Table[Node]
    has_interior: bool  # Some of its triangles form a shell, whose inside is solid.
    grid: Table[GridPoint]  # Of a height field, row by row. What lies under its top belongs above it.
    rows: int
    columns: int
    cell: Vec3
    corners: Mat3  # Of a single triangle.

    pose: Pose


class NarrowPhaseScratch(Plain):
    """The room in which a pair of solids is examined."""

    motion: Spatial  # Of the second as the first sees it, in one step, at the centre of the smaller.
    travel: float  # How far the points of both go in a step.

    simplex: Table[SimplexVertex]
    corner_count: int
    polytope: Table[SimplexVertex]
    facets: Table[Facet]
    horizon: Table[int]
    first_feature: Table[Vec3]
    second_feature: Table[Vec3]
    outline: Table[Vec3]
    clipped: Table[Vec3]
    inner_sphere: Solid
    triangle: Solid

    points: Table[Vec3]
    gaps: Table[Real]
    point_count: int
    clearance: float  # The pair is at least this far apart.
    separating_axis: SeparatingAxis
    manifold: Table[ContactPoint]
    manifold_size: int
    gathered: Table[ContactPoint]  # From many triangles.
    gathered_count: int
