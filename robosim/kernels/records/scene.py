"""The records of collision detection."""

from __future__ import annotations

from robosim.kernels.language import Real, Record, Table, Value, formula
from robosim.kernels.math.algebra import Pose, Vec3
from robosim.kernels.records.mechanism import Body, Row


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


@formula
class Parting(Value):
    """An axis between two geoms, in the frame of each, and how far each reaches along it towards the other."""

    first_axis: Vec3
    second_axis: Vec3
    first_extent: Real
    second_extent: Real


class Surface(Record):
    sliding: Real
    torsional: float
    rolling: float
    restitution: float
    compliance: float  # 1 / stiffness, so zero for a rigid surface.
    relaxation: float  # Damping / stiffness.
    condim: int
    priority: int


class Face(Record):
    normal: Vec3
    corners: Table[int]


class Vertex(Record):
    position: Vec3
    faces: Table[int]


class Candidate(Record):
    """A copy of a vertex's position, beside the others that one search compares."""

    position: Vec3
    vertex: int


class Carrier(Record):
    """A ball around all geoms of one body. The blank one carries what is fixed."""

    body: Body
    center: Vec3
    radius: float
    least_skin: float

    pose: Pose
    odometer: float  # No point of the ball has gone farther since the near pairs were listed.
    travel: float  # How far one goes in a step at the present speed.
    reach: float  # How far one may go in this step.
    skin: float  # The list of near pairs holds until odometer and reach exceed this.


class Geom(Record):
    """A convex shape: a core, grown by `rounding`. It holds a ball of `inner_radius`, and fits one of `radius`."""

    index: int
    link: int
    kind: int
    body: Body
    carrier: Carrier
    frame: Pose
    size: Vec3
    rounding: float
    radius: float
    inner_radius: float
    slop: float
    surface: Surface
    vertices: Table[Vertex]
    faces: Table[Face]
    compass_cells: int  # These three are a `tables.compass.Compass`.
    compass: Table[int]
    candidates: Table[Candidate]
    is_rough: bool  # A hull with neighbouring faces that are almost in one plane, as scans and fine meshes have.

    # Which geoms it may touch, as `tables.collision_pairs.Filter` says.
    contype: int
    conaffinity: int
    group: int
    tree: int
    shunned: Table[int]
    pairs: Table[Pair]

    memories: Table[Memory]
    memory_count: Real

    pose: Pose
    placed_at: int
    lower: Vec3
    upper: Vec3
    sweep_start: float
    near: Table[Near]  # The near pairs in which it is the smaller.
    earlier_near: Table[Near]
    near_count: int


class Pair(Record):
    """Another geom that one collides with whatever their masks say."""

    other: Geom
    surface: Surface


class Near(Record):
    """Two geoms whose boxes meet. They cannot touch before their odometers and reaches add up to `due`."""

    one: Carrier
    other: Carrier
    due: float
    touched_at: int
    first: Geom
    second: Geom
    surface: Surface
    parting: Parting


class Facet(Record):
    """A triangle of the polytope that measures a deep overlap."""

    a: int
    b: int
    c: int
    normal: Vec3
    distance: float


class Contact(Record):
    """A point at which `first` pushes `second` along `normal`, or may within this step."""

    first: Geom
    second: Geom
    position: Vec3
    normal: Vec3
    gap: float
    room: float  # How far it may still close: the gap, or nothing if it counts as touching.
    squeeze: float  # The depth that its share of a load goes by.
    slop: float
    is_sunk: bool  # It is rigid, and deep enough to be lifted out.
    sliding: float
    torsional: float
    rolling: float
    restitution: float
    compliance: float
    relaxation: float
    was_loaded: bool

    approach: float  # The speed at which it closes before the present impacts.
    slowest: float
    is_engaged: bool
    is_stuck: bool  # The joints cannot undo its overlap.
    is_idle: bool  # They can hardly change it, so it gives no force.
    island: int
    impulse: Vec3
    twist: Vec3
    spent: Vec3  # The impulse of its earlier impacts in this step.
    rows: Table[Row]  # Forces along the normal and two tangents, then perhaps torques about them.


class Scene(Record):
    """All geoms, planes first, and the room in which pairs of them are examined."""

    geoms: Table[Geom]
    planes: Table[Geom]
    carriers: Table[Carrier]
    sweep_order: Table[int]
    sweep_axis: Vec3
    has_general_pairs: bool
    all_memories: Table[Real]

    near: Table[Near]
    near_room: Table[Near]  # Its halves take turns, so that a new list can learn from the last.
    near_start: int
    is_listed: bool
    found: Table[int]
    moment: int  # Counts the times that the bodies were placed.
    cushion: float
    has_close_pairs: bool  # Some pair that has no contacts is within the reaches of its carriers.
    pair_tests: int

    contacts: Table[Contact]
    contact_count: int
    contact_order: Table[int]
    island_contacts: Table[int]
    engaged: Table[int]  # Those of them that are rows.
    engaged_room: Table[int]
    grip: float  # 1, or 0 for a solve without friction.
    may_defer: bool
    has_deferred: bool

    simplex: Table[Corner]
    corner_count: int
    polytope: Table[Vec3]
    facets: Table[Facet]
    horizon: Table[int]
    first_feature: Table[Vec3]
    second_feature: Table[Vec3]
    outline: Table[Vec3]
    clipped: Table[Vec3]
    points: Table[Vec3]
    gaps: Table[Real]
    point_count: int
    clearance: float  # The last pair is at least this far apart.
    heart: Geom
    surface: Surface
    is_full: bool
    first_link: int
    second_link: int

    # The deepest overlap of the first step.
    start_depth: float
    start_first: Geom
    start_second: Geom
