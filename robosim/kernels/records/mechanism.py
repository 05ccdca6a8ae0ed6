"""The records of a mechanism. The tables fill in its *model*, its *state* lasts between steps, and the rest is scratch.

Every table of records ends with a blank one, to which the index −1 refers. The blank body is the world, so
that no pass has a special case for a root.
"""

from __future__ import annotations

from robosim.kernels.language import Mask, Real, Record, Shared, State, Table, Value
from robosim.kernels.math.algebra import Pose, Quaternion, Vec3
from robosim.kernels.math.spatial import BodyMass, Inertia, RigidInertia, Spatial
from robosim.kernels.records.dofs import Dof


class Subtree(Record):
    """What a backward pass has summed over a body and those below it."""

    inertia: Inertia
    composite: RigidInertia
    wrench: Spatial


class Softness(Record):
    """A soft constraint's spring and damper for a unit mass, times the step, and the curve of its impedance."""

    stiffness: float
    damping: float
    first_impedance: float
    last_impedance: float
    per_width: float
    midpoint: float
    per_early: float  # The inverses of the shares of the width before and after the midpoint.
    per_late: float
    power: float


class Body(Record):
    """A moving link with all that is fixed to it. Its frame lies on its joint, with z along a single axis.

    Positions and spatial vectors refer to the `origin` of the body's `anchor`: its first ancestor that can turn,
    or itself if it only slides. So no digits are lost far from the world's origin.
    """

    parent: Body
    anchor: Body
    mechanism: Mechanism
    link: int
    joint: int
    q_index: int
    dofs: Table[Dof]
    last_dof: Dof
    placement: Shared[Pose]
    parent_axis: int  # Which axis of the parent is z here, if the placement only cycles the axes; else −1.
    rest_orientation: Shared[Quaternion]
    mass: BodyMass
    subtree: Subtree  # The last child shares it, so a chain works in one place, which stays in the cache.
    is_leaf: bool
    has_own_subtree: bool

    pose: Pose
    velocity: Spatial
    acceleration: Spatial  # When no joint accelerates, and with gravity as an upward acceleration of the world.
    origin: Vec3

    start_velocity: Spatial  # At `v`, where `velocity` is at `mid_speed`.
    mean_velocity: Spatial  # Over the step, and then the part that impulses added.
    pushed_velocity: Spatial


class Frame(Record):
    """A link, a site or a shape, on the body that it moves with."""

    body: Body
    pose: Shared[Pose]
    link: int
    is_inertial: bool  # It lies at its link's centre of mass, which a batch may vary.


class Link(Record):
    """Its `mass` is in the frame of its body, and the wrenches are about that body's anchor."""

    body: Body
    parent: Link
    mass: BodyMass
    gravity_compensation: float
    own_wrench: Spatial  # What it needs from its joints.
    wrench: Spatial  # The same for all of its subtree.


class MocapPose(Value):
    position: Vec3
    orientation: Quaternion


class MocapMotion(Value):
    """Where a mocap link is and is headed, for how many steps that aim has stood, and how many it still needs."""

    placement: MocapPose
    aim: MocapPose
    age: Real
    remaining: Real


class MocapState(State):
    motion: MocapMotion


class Mocap(MocapState):
    """A link that the user moves. Its `body` has no dofs and no velocity; its pose takes the link away from rest."""

    body: Body
    link_from_rest: Shared[Pose]
    next_motion: MocapMotion
    velocity: Spatial  # Its velocity in this step, about the world's origin.


class CableSegment(Record):
    """A part of a cable, as `model.cables.Stretch` has it; or a thruster's site, and the one that it pushes against."""

    start: Frame
    end: Frame
    wrap_geom: Frame
    side: Frame
    share: float
    radius: float
    is_cylinder: bool

    # Where it meets and leaves the wrap geom, and its directions from the start and to the end, times its share.
    landing: Vec3
    leaving: Vec3
    outward: Vec3
    inward: Vec3


class Drag(Record):
    """A link's principal axes, and the wrench of the fluid along them for a unit of speed and of its square."""

    frame: Frame
    viscous: Shared[Spatial]
    turbulent: Shared[Spatial]


class Term(Record):
    dof: Dof
    moves_second: bool  # Which side of a cycle it is on.
    coefficient: Real


class Coordinate(Record):
    """A scalar whose rate is a weighted sum of speeds: a joint, a tendon, a ball joint's angle or a cycle's.

    A thruster's and a mocap weld's are the motion of one frame along a `gear` in the axes of another.
    """

    kind: int
    terms: Table[Term]
    cycle: Cycle
    stiffness: float
    slack_lower: float
    slack_upper: float
    segments: Table[CableSegment]
    gear: Shared[Spatial]
    curvature: Real  # How a cable's length accelerates when no joint does.
    target_rate: Real  # The rate at which a mocap weld's mocap link moves along the gear.

    wrench: Spatial  # And the wrench of a unit force on the link that follows.
    value: Real


class ScalarConstraintState(State):
    warm_impulse: Real


class ScalarConstraint(ScalarConstraintState):
    """Keeps a coordinate's rate within two speeds, by an impulse within two bounds.

    Limits, dry friction, dampers and drives differ only in these four numbers and their `softness`.
    """

    kind: int
    coordinate: Coordinate
    lower: float
    upper: float
    scale: float
    q_index: int  # For the limit of a one-axis joint; else −1.
    v_index: int  # For the friction of a joint; else −1.
    strength: Real
    # For the soft model. It has a `dof` if its coordinate is just that.
    dof: Dof
    soft: Softness
    rest_inverse_mass: float
    explicit_inertia: float  # So much damping, times the step, the step can bear explicitly.

    min_speed: Real
    max_speed: Real
    lower_impulse: Real
    upper_impulse: Real
    softness: Real
    side: Real  # +1 while it holds `min_speed`, −1 while it holds `max_speed`, 0 while it is not a row.
    impulse: Real
    allowance: Real
    inverse_mass: Real
    has_row: bool
    row: Row
    soft_row: int


class Drive(Record):
    """The sum of the actuators on one coordinate: force = clamp(`force` − `slope` · rate, `min_force`, `max_force`)."""

    constraint: ScalarConstraint
    velocity_limit: ScalarConstraint
    is_on_joint: bool
    has_velocity_limit: bool
    is_stiff: bool  # Some actuator's force depends on its length or speed.
    lower: float
    upper: float

    steady: Real
    force: Real
    slope: Real
    stiffness: Real
    min_force: Real
    max_force: Real


class ActuatorState(State):
    activation: Real
    last_control: Real


class Actuator(ActuatorState):
    drive: Drive
    control_index: int
    gear: float
    length_gear: float
    gain: Vec3
    bias: Vec3
    strength: Real  # A factor on the force.
    control_lower: float
    control_upper: float
    force_lower: Real
    force_upper: Real
    is_implicit: bool
    shares_drive: bool
    has_activation: bool
    acts_early: bool
    leak: float
    half_step_gain: Real
    step_gain: Real
    activation_lower: float
    activation_upper: float


class CycleState(State):
    second_frame: Pose
    angle: Real
    off: Real


class Cycle(CycleState):
    """Two frames that a cycle joint keeps together, with z along its axis. `length` is the size of the loop.

    A hinge's `angle`, as last measured, counts its turns; `model.equations.angle_anchors` has the rule.
    """

    kind: int
    first: Body
    second: Body
    first_link: int
    second_link: int
    first_frame: Shared[Pose]
    length: float
    least_anchor: float
    most_anchor: float
    equations: Table[Equation]
    mocap: Mocap  # A cycle that ties a link to one is a mocap weld: it has constraints in place of equations.
    is_mocap_weld: bool
    soft: Softness
    span: float  # Between the two points of a soft hinge; or the length by which a weld's rotation counts.
    rest_inverse_mass: float
    rest_inverse_inertia: float

    wrench: Spatial  # On the second body, about its anchor.
    row_start: int
    row_count: int


class CouplingState(State):
    off: Real


class Coupling(CouplingState):
    follower: Coordinate
    leader: Coordinate
    reference: float
    coefficients: Table[Real]  # Highest power first.
    scale: float
    equation: Equation
    soft: Softness
    rest_inverse_mass: float


class Equation(Record):
    """One scalar equality C = 0, without units: Ċ = `entries` · v and C̈ = `entries` · v̇ + `curvature`."""

    entries: Table[Real]
    error: Real
    curvature: Real
    on_second: Spatial  # Of a cycle: the wrench of a unit multiplier.
    wanted: Real
    size: Real
    inverse_size: Real
    # Of a direction of the basis: the index of its equation, and how much of each earlier one the two passes removed.
    source: Real
    shares: Table[Real]
    whitened_shares: Table[Real]


class MechanismModel(Record):
    alone: Table[int]  # The island that holds only this mechanism.
    index: int
    bodies: Table[Body]
    dofs: Table[Dof]
    first_angle: int  # The stretch of `q` that holds the revolute joints.
    angle_count: int
    turning_bodies: Table[int]  # Those with a quaternion.
    measures_rotations: bool
    coordinates: Table[Coordinate]
    constraints: Table[ScalarConstraint]
    limits: Table[ScalarConstraint]  # The first of the constraints.
    bounds: Table[ScalarConstraint]  # The limits and the velocity limits, which bound speeds.
    drives: Table[Drive]
    actuators: Table[Actuator]
    motors: Table[int]  # Their places in the world's tables.
    muscles: Table[int]
    links: Table[int]
    drags: Table[Drag]
    cycles: Table[Cycle]
    couplings: Table[Coupling]
    equations: Table[Equation]
    whitening: Table[Real]  # A square matrix, if it has equations.
    basis: Table[Equation]
    tolerance: float
    noise: float  # Directions of the equations that are weaker than this come from rounding in the file.
    sure_rank: int  # So do those beyond this many, as long as the loops stay closed without them.
    is_floating: bool
    is_free_floating: bool  # One floating tree, which no cycle ties to the world.
    is_lone_body: bool
    has_free_root: bool
    has_translations: bool
    has_stiff_drives: bool  # Without any, no drive can become a row, and `constraints` leaves theirs out.
    # For the soft model: its limits, dry friction and velocity limits, and then its dampers and drives on tendons.
    soft_constraints: Table[ScalarConstraint]
    has_tendon_rows: bool
    has_tendon_dampers: bool
    has_springs: bool
    has_cables: bool
    compensates_gravity: bool
    can_sleep: bool
    has_factors: bool
    linear_factor: Shared[Vec3]
    angular_factor: Shared[Vec3]


class MechanismState(State):
    rest_time: Real
    sleep_group: Real
    energy_balance: Real  # What its steps have made of energy since it began to turn fast.
    withheld_energy: Real
    newton_debt: Real  # What slow solves of its pile have cost; see `contact.solver`.


class MechanismScratch(Record):
    is_pushed: Mask
    shift: Table[Real]  # The change of velocity that the rows cause, in whitened coordinates.
    rank: int
    is_asleep: bool
    is_disturbed: Mask
    is_replaced: Mask  # What was written has little to do with the last step.
    is_moved: bool
    is_placed: bool
    must_stay_awake: bool
    is_touched: Mask
    is_commanded: Mask
    open_error: Real
    was_closed: Mask
    tension: Real  # The largest multiplier of a weak direction, when the equations were last met.
    is_taut: Mask  # In this step, `stiffen_if_taut` has added inertia.
    island: int
    member_count: int
    member_start: int
    contact_count: int
    contact_start: int
    is_solved: Mask
    is_held: bool  # In a pile: it is a robot, or touches one.
    newton_cost: Real  # What this step adds to `newton_debt`.
    midpoint_failed: Mask
    has_free_speeds: Mask  # The soft model finds them only for what needs them.
    is_smooth: Mask  # Runge–Kutta takes this step.
    has_external_contact: Mask  # Something else touches it.

    # Where a free-floating one must end: its centre of mass from `start`, that point's velocity, its angular momentum.
    start: Vec3
    center: Vec3
    velocity: Vec3
    spin: Vec3

    # Its lines of the island's banded matrix. They hold `stride` columns from `first_column` on.
    offset: int
    first_column: int
    stride: int
    matrix_rows: Table[Real]
    step: Table[Real]


class Mechanism(MechanismScratch, MechanismState, MechanismModel):
    """Trees that cycles, couplings or tendons tie together. Only contact joins one mechanism to another."""


class Row(Record):
    """One unknown impulse. Its Jacobian is whitened, so that `entries` · `entries` is its inverse mass."""

    mechanism: Mechanism
    entries: Table[Real]
    nonzeros: Table[int]  # Where the entries are not zero.
    other: Mechanism
    other_entries: Table[Real]
    other_nonzeros: Table[int]
    bias: Real
    softness: Real
    lower_impulse: Real
    upper_impulse: Real
    impulse: Real
    diagonal: Real
    inverse_diagonal: Real
    normal_response: Real  # Of friction: the speed that a unit impulse along the normal gives it.
    is_free: Mask
    step: Real

    # For Newton's method: impulse += step − stiffness · Δspeed − cross · Δ(partner's speed) + drag · Δ(normal impulse).
    speed: Real
    trial: Real
    stiffness: Real
    cross: Real
    drag: Real
    speed_step: Real
    best: Real
