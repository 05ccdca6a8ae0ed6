"""The record through which a stage reaches everything else."""

from collections.abc import Callable
from enum import IntEnum

from robosim.kernels.language import Mask, Real, Record, Shared, State, Table, has
from robosim.kernels.math.algebra import Vec3
from robosim.kernels.records.actuators import Adhesion, Motor, Muscle
from robosim.kernels.records.derivatives import ActiveContact, Condition, Partials, Solution
from robosim.kernels.records.mechanism import Body, Cycle, Frame, Link, Mechanism, Mocap, Row
from robosim.kernels.records.scene import Geom, Scene
from robosim.kernels.records.search import Search
from robosim.kernels.records.sensors import RayCast, Sampling, SensedShape, Sensor
from robosim.kernels.records.soft import SoftSystem
from robosim.tables.pools import Tables
from robosim.tables.solver_constants import PILE_MECHANISMS


class Transfer(Record):
    """A copy between the rows of an array, one row for each world, and lanes.

    The lanes are `count` runs that start `spacing` apart, as one field does in a table of records. Each has `run` reals
    that lie `step` apart.
    """

    lanes: Table[Real]
    count: int
    run: int
    spacing: int
    step: int
    array: Table[float]
    world_stride: int
    time_stride: int
    hold: int  # The steps for which each of so many moments is received.
    moments: int
    is_of_warm_starts: bool  # Those of `Geom.warm_start_count` must come before.


class Reading(IntEnum):
    """The bits by which a caller asks for what follows from the present state. From `FORCES` on they need a step."""

    POSES = 1
    ENERGY = 2
    KINEMATIC_SENSORS = 4
    FRAME = 8
    FORCES = 16
    FORCE_SENSORS = 32
    WRENCHES = 64
    WITH_LAST_FORCES = 128  # A link that has been given no new force feels that of the last step.


OF_THE_STEP = Reading.FORCES | Reading.FORCE_SENSORS | Reading.WRENCHES | Reading.WITH_LAST_FORCES


class WorldModel(Record):
    mechanisms: Table[Mechanism]
    ground: Body
    links: Table[Link]
    frames: Table[Frame]  # Those of the links, and then of the sites.
    cycles: Table[Cycle]
    mocaps: Table[Mocap]
    motors: Table[Motor]
    muscles: Table[Muscle]
    adhesions: Table[Adhesion]
    delay_weights: Table[Real]  # Those of `ctrl` and then of `control_history`, in the controls that arrive.
    sensors: Table[Sensor]
    samplings: Table[Sampling]
    sensed_shapes: Table[SensedShape]
    scene: Scene
    soft: SoftSystem
    dt: float
    tolerance: float
    max_iterations: int
    gravity: Vec3
    wind: Shared[Vec3]
    static_mass: float
    static_moment: Vec3
    is_soft: bool
    has_contacts: bool
    uses_rk4: bool
    allows_sleep: bool


class WorldState(State):
    q: Table[Real]
    v: Table[Real]
    tau: Table[Real]
    ctrl: Table[Real]
    control_history: Table[Real]  # `ctrl` in each of the last steps, latest first. For NaN, the first stands in.
    sensor_history: Table[Real]  # Those of all `samplings`.
    mocap: Table[Real]  # Where the user wants those links: seven numbers each.
    start_time: Real
    steps_taken: Real
    has_diverged: Mask


class WorldStatistics(Record):
    """How the solvers have fared since the last reset."""

    counted_steps: Real
    unconverged: Real
    iterations: Real
    pair_tests: Real
    widest_error: Real  # Of a cycle or coupling that stayed open.
    # When the tolerance was first missed, and between which links.
    first_miss: Real
    first_culprit: Real
    second_culprit: Real
    # The most by which the step was too long for the motion, when it first was, and for which entry of `v`.
    step_ratio: Real
    first_fast_time: Real
    fast_dof: Real
    # The deepest overlap at the start, and its links.
    start_depth: Real
    start_first: Real
    start_second: Real


class WorldReadings(Record):
    known: int  # The bits of those that hold for the `seen_inputs`.
    seen_inputs: Table[Real]
    is_planned: bool  # The next step has been planned for them, and can be taken as it is.
    energy: Real
    cycle_gap: Real
    efforts: Table[Real]
    accelerations: Table[Real]
    mid_speeds: Table[Real]
    contact_forces: Table[Real]  # Three for each link.
    contact_impulses: Table[Real]  # The same, summed over the `summed_steps` of the last call.
    actuator_impulses: Table[Real]  # Likewise for the actuators' part of `efforts`.
    summed_steps: Real
    sensordata: Table[Real]
    joint_wrenches: Table[Real]  # Six for each link, and then for each cycle.
    frame_motion: Table[Real]
    output: Table[Real]


class WorldScratch(Record):
    arrived_ctrl: Table[Real]  # It is `ctrl` itself if nothing is delayed.
    order: Table[int]
    sines: Table[Real]
    cosines: Table[Real]
    start_q: Table[Real]
    rows: Table[Row]
    row_count: int
    plain_row_count: int
    entries: Table[Real]
    entry_count: int
    nonzeros: Table[int]
    nonzero_count: int
    free_rows: Table[int]
    spare_row: Row
    step: Table[Real]
    matrix: Table[Real]
    is_full: bool
    step_iterations: Real
    has_missed: Mask
    # For derivatives.
    partials: Table[Partials]
    active_contacts: Table[ActiveContact]
    conditions: Table[Condition]
    derivative_scratch: Table[Real]
    solution: Solution
    cast: RayCast
    search: Search


class WorldCall(Record):
    """What the current call is to do."""

    operation: int
    wanted: int  # Readings: of the present state, and for each frame that is recorded.
    recorded: int
    frame_index: int
    point: Vec3  # In the axes of that frame.
    # A force and a torque at each link's centre of mass: for this call, and as they acted in the last.
    applied: Table[Real]
    last_applied: Table[Real]
    has_applied: bool
    sums_efforts: bool
    first_world: int
    last_world: int
    first_step: int
    last_step: int
    final_step: int
    record_every: int
    work_left: int  # Python sees Ctrl-C only between calls, so one returns early when this runs out.
    is_fresh: bool  # The state was put in from outside, so nothing computed from it still holds.
    is_begun: bool  # The worlds from `first_world` on are in the lanes.
    stops_on_divergence: bool
    has_warning: bool
    backup: Table[Transfer]
    loads: Table[Transfer]
    feeds: Table[Transfer]
    records: Table[Transfer]
    stores: Table[Transfer]
    totals: Table[Transfer]


class World(WorldCall, WorldScratch, WorldReadings, WorldStatistics, WorldState, WorldModel):
    pass


def if_rigid(*conditions: Callable[[Tables], bool]) -> Callable[[Tables], bool]:
    """Return the condition of a stage that only the rigid model needs."""
    return lambda tables: not has(World, "is_soft")(tables) and all(condition(tables) for condition in conditions)


def may_pile_up(tables: Tables) -> bool:
    return has(Geom)(tables) and tables.counts.get("Mechanism", 0) >= PILE_MECHANISMS
