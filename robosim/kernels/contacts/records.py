"""The records of collision detection."""

from __future__ import annotations

from robosim.kernels.algebra import Pose, Vec3
from robosim.kernels.language import Real, Record, Table, Value, formula
from robosim.kernels.records import Body, Row


@formula
class Memory(Value):
    """What one contact pushed with in the last step. `point` is in the frame of the geom that remembers."""

    other: Real
    point: Vec3
    impulse: Vec3
    twist: Vec3


@formula
class Corner(Value):
    """A corner of GJK's simplex: the support point on the first shape, and its offset from that on the second."""

    on_first: Vec3
    offset: Vec3


class Surface(Record):
    sliding: Real
    torsional: float
    rolling: float
    restitution: float
    condim: int
    priority: int


class Face(Record):
    normal: Vec3
    corners: Table[int]


class Vertex(Record):
    position: Vec3
    neighbours: Table[int]
    faces: Table[int]


class Geom(Record):
    """A convex shape: a core, grown by `rounding`. `partners` has one bit for each geom that it may touch."""

    index: int
    link: int
    kind: int
    body: Body
    frame: Pose
    size: Vec3
    rounding: float
    radius: float
    slop: float
    surface: Surface
    vertices: Table[Vertex]
    faces: Table[Face]
    is_rough: bool  # A hull with neighbouring faces that are almost in one plane, as scans and fine meshes have.
    partners: Table[int]

    memories: Table[Memory]
    memory_count: Real

    pose: Pose
    lower: Vec3
    upper: Vec3
    reach: float
    travel: Vec3
    sweep_start: float
    nearest_vertex: int


class Pair(Record):
    """Two geoms that collide whatever their masks say."""

    first: Geom
    second: Geom
    surface: Surface


class Contact(Record):
    """A point at which `first` pushes `second` along `normal`, or may within this step."""

    first: Geom
    second: Geom
    position: Vec3
    normal: Vec3
    gap: float
    slop: float
    sliding: float
    torsional: float
    rolling: float
    restitution: float
    slowest: float
    is_engaged: bool
    island: int
    impulse: Vec3
    twist: Vec3
    row: Row
    friction_rows: Table[Row]
    sliding_coupling: float
    rolling_coupling: float


class Scene(Record):
    """All geoms, planes first, and the room in which pairs of them are examined."""

    geoms: Table[Geom]
    planes: Table[Geom]
    pairs: Table[Pair]
    sweep_order: Table[int]
    sweep_axis: Vec3
    has_general_pairs: bool
    all_memories: Table[Real]

    contacts: Table[Contact]
    contact_count: int
    contact_order: Table[int]
    island_contacts: Table[int]
    simplex: Table[Corner]
    first_feature: Table[Vec3]
    second_feature: Table[Vec3]
    outline: Table[Vec3]
    clipped: Table[Vec3]
    points: Table[Vec3]
    gaps: Table[Real]
    point_count: int
    surface: Surface
    is_full: bool
    first_link: int
    second_link: int
