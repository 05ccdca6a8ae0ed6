"""The records of a ready-made controller. They lie outside of the workspaces that they lead to.

Vectors have an entry for each motor unless they say otherwise.
"""

from enum import IntEnum

from robosim.kernels.language import Plain, Shared, Table
from robosim.kernels.math.algebra import Pose
from robosim.kernels.math.matrices import Arena, Matrix, Vector
from robosim.kernels.math.spatial import Spatial
from robosim.kernels.records.mechanism import Actuator
from robosim.kernels.records.world import World


class Need(IntEnum):
    """What Python must supply before a controller can go on."""

    NOTHING = 0
    START = 1
    SETPOINTS = 2
    PLACE = 3
    GAIN = 4
    ROOM = 5
    FINITE_STATE = 6


class Servos(Plain):
    """The actuators on the motors' dofs whose force is (gain · x) u + bias · x, with x = (1, length, rate)."""

    actuators: Table[Actuator]  # All of the simulation's.
    rows: Table[int]
    lengths: Matrix  # By `q`, for each servo.
    rates: Matrix  # By `v`.
    moments: Matrix  # The motors' torques for a unit force,
    shares: Matrix  # and its force for their torques.
    gains: Matrix
    biases: Matrix
    control_ranges: Matrix
    force_ranges: Matrix
    lags: Table[int]


class Support(Plain):
    """What carries free bases. Tables by link begin with the world's entry."""

    trees: Table[int]  # By link: its loose tree, or −1.
    is_spared: Table[int]  # By link: what touches it is left out.
    margins: Vector  # By link.
    pair_frictions: Table[float]  # Two links and their coefficient, for each explicit pair.
    is_base: Table[int]  # By tree: it has a motor,
    is_listed: Table[int]  # it is in the model, and its pairs are examined,
    is_reached: Table[int]  # and it is a base, or touches what is reached.
    mass: float
    has_other_actuators: bool
    point_count: int
    sides: Vector  # Four for each point that there is room for: which edges bore nothing at the last call.


class ControllerState(Plain):
    """What lasts from one call to the next."""

    time: float
    period: float  # Between the last two calls.
    gain_period: float  # The same, but cautious at the first call.
    expected_time: float
    expected_speeds: Vector
    load: Vector  # The torques that the model lacks.
    grip_sign: float


class ControllerModel(Plain):
    """The robot as a controller knows it. `control.plant` explains."""

    model: World
    dofs: Table[int]
    least: Vector
    most: Vector
    strength: Vector
    are_redundant: bool
    has_friction: bool
    friction: Vector  # nv.
    tendons: Table[int]  # The coordinates of those with damping or friction.
    tendon_damping: Vector
    tendon_friction: Vector
    is_moving: Table[int]  # nv: it is neither held nor in a tree of no concern.
    is_curved: bool  # The next five depend on the state.
    basis: Matrix  # Nᵀ.
    motions: Matrix  # N.
    motor_motions: Matrix  # Its rows for the motors.
    offset: Vector  # a₀.
    sharing: Matrix  # From efforts (nv) to the torques that do the same work.
    is_direct: bool  # `motor_motions` is the identity.

    sparse_mass: Vector
    mass: Matrix
    inverse_mass: Matrix  # (Nᵀ M N)⁻¹.
    pushes: Matrix  # That, times the transpose of `motor_motions`.
    drift: Vector  # nv: the acceleration without torques.
    yielding: Matrix  # The motors' acceleration for their torques,
    inertia: Matrix  # and its inverse.


class ControllerTargets(Plain):
    setpoints: Matrix  # `q`, `v` and `a`, for each step from `first_step` on, of a simulation with this `start_time`.
    first_step: float
    start_time: float
    is_final: bool  # The last setpoint holds from then on,
    is_sampled: bool  # or the only one for just one call.
    lacks_setpoints: bool
    place: Shared[Pose]
    place_velocity: Shared[Spatial]
    place_acceleration: Shared[Spatial]
    task_size: int  # 3 for a position, and 6 for a pose.
    is_place_sampled: bool
    lacks_place: bool

    way: Vector  # nv: from `q` to the setpoint.
    error: Vector
    speed_error: Vector
    acceleration: Vector


class ControllerOptions(Plain):
    """Each controller has a few of these. A gain that is NaN takes the default."""

    kp: Vector
    kd: Vector
    compensates_gravity: bool
    damping: Vector  # The joints' own.
    least_stiffness: Vector
    is_carried: Table[int]
    # For a link's place.
    frame: int
    reach: float
    is_in_limb: Table[int]
    task_kp: float
    task_kd: float
    stiffness: Vector  # Six, as are the next two.
    task_damping: Vector
    wrench: Vector
    has_target_axes: bool
    turns: Matrix  # The last singular vectors, of two decompositions: six rows each.
    # For a grip.
    force: float
    closing_speed: float
    opening: Vector  # nv: the rate at which each dof opens it,
    measured_at: Vector  # and the motors' positions at which that was found.
    # For linear feedback.
    gain_by_q: Matrix
    gain_by_v: Matrix
    holding: Vector
    design_period: float


class Controller(ControllerOptions, ControllerTargets, ControllerModel, ControllerState):
    sim: World
    law: int  # The address of the stage that sets `torques` and `next_v`.
    arena: Arena
    servos: Servos
    has_servos: bool
    support: Support
    has_support: bool
    probe: World  # It measures between shapes.
    has_probe: bool
    need: int
    torques: Vector
    next_v: Vector  # nv: what is expected at the next call.
