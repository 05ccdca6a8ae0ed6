"""The record through which a stage reaches everything else."""

from robosim.kernels.language import Mask, Real, Record, Shared, Table
from robosim.kernels.math.algebra import Vec3
from robosim.kernels.records.derivatives import Condition, Hold, Slopes, Solution
from robosim.kernels.records.mechanism import Body, Cycle, Dof, Frame, Mechanism, Mocap, Row
from robosim.kernels.records.scene import Scene
from robosim.kernels.records.search import Search
from robosim.kernels.records.senses import Sensor, Sight


class Transfer(Record):
    """A copy between the rows of an array, one row for each world, and lanes.

    The lanes are `count` runs of `run` reals that start `spacing` apart, as one field does in a table of records.
    """

    lanes: Table[Real]
    count: int
    run: int
    spacing: int
    array: Table[float]
    world_stride: int
    time_stride: int
    hold: int  # The steps for which each of so many moments is received.
    moments: int


class World(Record):
    mechanisms: Table[Mechanism]
    order: Table[int]
    ground: Body
    cycles: Table[Cycle]
    frames: Table[Frame]
    links: Table[Frame]
    scene: Scene
    dt: float
    gravity: Vec3
    static_mass: float
    static_moment: Vec3
    has_contacts: bool
    uses_rk4: bool
    allows_sleep: bool

    q: Table[Real]
    v: Table[Real]
    tau: Table[Real]
    ctrl: Table[Real]
    steps_taken: Real
    has_diverged: Mask
    widest_error: Real

    sines: Table[Real]
    cosines: Table[Real]
    energy: Real
    cycle_gap: Real
    efforts: Table[Real]
    accelerations: Table[Real]
    mid_speeds: Table[Real]
    contact_forces: Table[Real]  # Three for each link.
    contact_impulses: Table[Real]  # The same, summed over the `summed_steps` of this call.
    summed_steps: Real
    output: Table[Real]
    start_q: Table[Real]
    rows: Table[Row]
    row_count: int
    plain_row_count: int
    entries: Table[Real]
    entry_count: int
    places: Table[int]
    place_count: int
    free_rows: Table[int]
    spare_row: Row
    step: Table[Real]
    matrix: Table[Real]
    is_full: bool
    is_fresh: bool  # The state was put in from outside, so nothing computed from it still holds.

    # For derivatives.
    slopes: Table[Slopes]
    holds: Table[Hold]
    conditions: Table[Condition]
    workspace: Table[Real]

    # How the solvers fared: in the planned step, and in all steps that were taken.
    step_iterations: Real
    has_missed: Mask
    counted_steps: Real
    iterations: Real
    unconverged: Real
    pair_tests: Real
    first_miss: Real  # The step, and then the bodies, at which the tolerance was first missed.
    first_culprit: Body
    second_culprit: Body
    haste: Real  # The most by which the step was too long for the motion, and where it first was.
    first_haste: Real
    hasty_dof: Dof
    has_news: bool

    # What the current call is to do.
    operation: int
    frame_index: int
    first_world: int
    last_world: int
    first_step: int
    last_step: int
    final_step: int
    record_every: int
    reports_forces: bool
    previews: bool
    keeps_sums: bool
    observes: bool
    starts_anew: bool
    blanks: Table[Transfer]
    loads: Table[Transfer]
    feeds: Table[Transfer]
    records: Table[Transfer]
    stores: Table[Transfer]
    solution: Solution

    mocaps: Table[Mocap]
    mocap: Table[Real]  # Where the user wants them: seven numbers each.
    wind: Shared[Vec3]
    sensors: Table[Sensor]
    sensordata: Table[Real]
    senses: bool
    sight: Sight
    search: Search
