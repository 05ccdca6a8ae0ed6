"""The records of collision detection."""

from __future__ import annotations

from robosim.kernels.language import Mask, Real, Record, Shared, Table, Value
from robosim.kernels.math.algebra import Pose, Vec3
from robosim.kernels.records.mechanism import Body, Mocap, Row
from robosim.kernels.records.solids import Bench, Parting, Solid

FEW_GEOMS = 160  # Up to here, the pairs that may touch are listed once, and then tried one by one.


class Memory(Value):
    """What one contact pushed with in the last step. `point` is in the frame of the geom that remembers."""

    other: Real
    point: Vec3
    impulse: Vec3
    twist: Vec3


class Surface(Record):
    sliding: Real
    torsional: float
    rolling: float
    restitution: float
    compliance: float  # 1 / stiffness, so zero for a rigid surface.
    relaxation: float  # Damping / stiffness.
    condim: int
    priority: int


class Carrier(Record):
    """A ball around all geoms of one body. The blank one carries what is fixed."""

    body: Body
    center: Shared[Vec3]
    radius: float
    least_skin: float
    mocap: Mocap
    is_guided: bool  # It has a mocap link.

    pose: Pose
    odometer: Real  # No point of the ball has gone farther since the near pairs were listed.
    travel: Real  # How far one goes in a step at the present speed.
    reach: Real  # How far one may go in this step.
    surprise: Real  # How far the solve has changed that travel.
    skin: Real  # The list of near pairs holds until odometer and reach exceed this.


class Geom(Record):
    """A solid on a body."""

    index: int
    link: int
    solid: Solid
    body: Body
    carrier: Carrier
    frame: Shared[Pose]
    surface: Surface
    friction_scale: Real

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
    due: Real
    touched_at: Real
    margin: Real  # How far the pair could close at the speeds before the solve.
    measured_at: int
    first: Geom
    second: Geom
    surface: Surface
    parting: Parting


class Contact(Record):
    """A point at which `first` pushes `second` along `normal`, or may within this step.

    Worlds in lanes share a pair's contacts. Each has those in which it `is_present`.
    """

    first: Geom
    second: Geom
    slop: float
    radius: float  # The smaller geom's.
    restitution: float
    relaxation: float
    is_guided: bool  # A mocap link carries one of the two.
    is_present: Mask
    position: Vec3
    normal: Vec3
    gap: Real
    room: Real  # How far it may still close: the gap, or nothing if it counts as touching.
    squeeze: Real  # The depth that its share of a load goes by.
    is_sunk: Mask  # It is rigid, and deep enough to be lifted out.
    sliding: Real
    torsional: Real
    rolling: Real
    compliance: Real
    was_loaded: Mask

    approach: Real  # The speed at which it closes before the present impacts.
    slowest: Real
    outcome: Real  # The speed at which it opens, as solved.
    is_engaged: Mask
    is_live: Mask  # It is engaged in a world that is being solved.
    is_stuck: Mask  # The joints cannot undo its overlap.
    is_idle: Mask  # They can hardly change it, so it gives no force.
    island: int
    impulse: Vec3
    twist: Vec3
    spent: Vec3  # The impulse of its earlier impacts in this step.
    rows: Table[Row]  # Forces along the normal and two tangents, then perhaps torques about them.


class Scene(Record):
    """All geoms, planes first, with their near pairs and contacts."""

    geoms: Table[Geom]
    planes: Table[Geom]
    carriers: Table[Carrier]
    sweep_order: Table[int]
    sweep_axis: Shared[Vec3]
    has_general_pairs: bool
    is_elastic: bool  # Some surface bounces.
    all_memories: Table[Real]

    near: Table[Near]
    near_room: Table[Near]  # Its halves take turns, so that a new list can learn from the last.
    near_start: int
    is_listed: bool
    allowed: Table[int]
    allowed_room: Table[int]
    found: Table[int]
    moment: int  # Counts the times that the bodies were placed.
    cushion: Real
    has_close_pairs: Mask  # Some pair that has no contacts is within the reaches of its carriers.
    pair_tests: int

    contacts: Table[Contact]
    contact_count: int
    contact_order: Table[int]
    island_contacts: Table[int]
    engaged: Table[int]  # Those of them that are rows, in a world that is being solved.
    engaged_room: Table[int]
    has_friction: bool
    may_defer: bool
    has_deferred: bool

    bench: Bench
    surface: Surface
    is_full: bool
    first_link: int
    second_link: int

    # The deepest overlap of the first step.
    start_depth: Real
    start_first: Geom
    start_second: Geom
