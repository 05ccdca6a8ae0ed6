"""The records of collision detection."""

from __future__ import annotations

from robosim.kernels.language import Mask, Real, Record, Shared, State, Table, Value
from robosim.kernels.math.algebra import Mat3, Pose, Vec3
from robosim.kernels.math.spatial import Spatial
from robosim.kernels.records.mechanism import Body, Mocap, Row, Softness
from robosim.kernels.records.solids import NarrowPhaseScratch, SeparatingAxis, Solid

FEW_GEOMS = 160  # Up to here, the pairs that may touch are listed once, and then tried one by one.


class WarmStart(Value):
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
    gap: float
    friction_combine: int
    restitution_combine: int
    # If it `has_direction`, `sliding` acts along the `direction` in the frame of the `direction_body`.
    has_direction: bool
    direction: Shared[Vec3]
    direction_body: Body
    sliding_across: Real
    velocity: Shared[Spatial]  # Of a belt or a turntable, in the frame of the geom's solid.
    # For the soft model. A pair's surface has one softness, and a geom's one for each class of surfaces.
    margin: float
    softness_class: int
    softnesses: Table[Softness]
    friction_damping: float  # Zero if it is that of the normal.
    sliding_anisotropy: float  # The friction across the first tangent, as a share of that along it.
    rolling_anisotropy: float


class BoundingSphere(Record):
    """A ball around all geoms of one body. The blank one carries what is fixed."""

    body: Body
    center: Shared[Vec3]
    radius: float
    least_skin: float
    mocap: Mocap
    has_mocap: bool  # It has a mocap link.

    pose: Pose
    traveled: Real  # No point of the ball has gone farther since the near pairs were listed.
    travel: Real  # How far one goes in a step at the present speed.
    reach: Real  # How far one may go in this step.
    travel_change: Real  # How far the solve has changed that travel.
    skin: Real  # The list of near pairs holds until `traveled` and reach exceed this.


class GeomState(State):
    warm_start_count: Real


class Geom(GeomState):
    """A solid on a body."""

    index: int
    link: int
    solid: Solid
    body: Body
    bounds: BoundingSphere
    frame: Shared[Pose]
    surface: Surface
    friction_scale: Real
    rest_inverse_mass: float
    rest_inverse_inertia: float

    # Which geoms it may touch, as `tables.collision_pairs.Filter` says.
    contype: int
    conaffinity: int
    group: int
    tree: int
    excluded: Table[int]
    explicit_pairs: Table[ExplicitPair]

    warm_starts: Table[WarmStart]

    pose: Pose
    placed_at: int
    lower: Vec3
    upper: Vec3
    sweep_start: float
    pairs: Table[BroadPhasePair]  # The near pairs in which it is the smaller.
    earlier_pairs: Table[BroadPhasePair]
    pair_count: int


class ExplicitPair(Record):
    """Another geom that one collides with whatever their masks say."""

    other: Geom
    surface: Surface


class BroadPhasePair(Record):
    """Two geoms whose boxes meet. They cannot touch before their `traveled` and `reach` add up to `clear_until`."""

    one: BoundingSphere
    other: BoundingSphere
    clear_until: Real
    touched_at: Real
    margin: Real  # How far the pair could close at the speeds before the solve.
    measured_at: int
    first: Geom
    second: Geom
    surface: Surface
    separating_axis: SeparatingAxis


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
    has_mocap: bool  # A mocap link carries one of the two.
    is_present: Mask
    position: Vec3
    normal: Vec3
    gap: Real
    slack: Real  # How far it may still close: the gap, or nothing if it counts as touching.
    load_depth: Real  # The depth that its share of a load goes by.
    is_penetrating: Mask  # It is rigid, and deep enough to be lifted out.
    sliding: Real
    torsional: Real
    rolling: Real
    compliance: Real
    was_loaded: Mask
    is_anisotropic: bool  # The friction then has the direction of the `directed` surface, and `axes` follow it.
    directed: Surface
    anisotropy: Real  # The weaker friction, as a share of `sliding`.
    is_stronger_across: Mask

    approach: Real  # The speed at which it closes before the present impacts.
    target_speed: Real
    solved_speed: Real  # The speed at which it opens, as solved.
    is_active: Mask
    is_solving: Mask  # It is active in a world that is being solved.
    is_stuck: Mask  # The joints cannot undo its overlap.
    is_idle: Mask  # They can hardly change it, so it gives no force.
    island: int
    impulse: Vec3
    twist: Vec3
    earlier_impulse: Vec3  # The impulse of its earlier impacts in this step.
    rows: Table[Row]  # Forces along the normal and two tangents, then perhaps torques about them.

    # For the soft model.
    surface: Surface  # The pair's own, or the scene's.
    soft: Softness
    margin: float
    condim: int
    axes: Mat3
    soft_row: int


class SceneState(State):
    warm_starts: Table[Real]  # Those of all geoms.


class Scene(SceneState):
    """All geoms, planes first, with their near pairs and contacts."""

    geoms: Table[Geom]
    planes: Table[Geom]
    bounding_spheres: Table[BoundingSphere]
    sweep_order: Table[int]
    sweep_axis: Shared[Vec3]
    has_general_pairs: bool
    is_elastic: bool  # Some surface bounces.
    has_moving_surfaces: bool
    friction_mixing: int
    least_margin: float  # Within this distance, pairs get contacts even if they stand still.

    pairs: Table[BroadPhasePair]
    pair_buffer: Table[BroadPhasePair]  # Its halves take turns, so that a new list can learn from the last.
    pair_start: int
    is_listed: bool
    allowed: Table[int]
    allowed_buffer: Table[int]
    found: Table[int]
    moment: int  # Counts the times that the bodies were placed.
    base_margin: Real
    has_close_pairs: Mask  # Some pair that has no contacts is within the reaches of its bounding spheres.
    pair_tests: Real

    contacts: Table[Contact]
    contact_count: int
    contact_order: Table[int]
    island_contacts: Table[int]
    active: Table[int]  # Those of them that are rows, in a world that is being solved.
    active_buffer: Table[int]
    has_friction: bool
    may_defer: bool
    has_deferred: bool

    scratch: NarrowPhaseScratch
    surface: Surface
    is_full: bool
    # The deepest overlap of this step, if it is the first, and its links.
    start_depth: Real
    start_first: Real
    start_second: Real
