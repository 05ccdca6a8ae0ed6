"""Takes each reading once for a state."""

from robosim.kernels.constraints.coordinates import measure_coordinates
from robosim.kernels.language import any_lane, has, kernel, on_demand, optional_stage, stage
from robosim.kernels.math.algebra import ZERO
from robosim.kernels.math.spatial import Spatial
from robosim.kernels.motion.mocap import aim_mocaps
from robosim.kernels.readings import contact_sensors, sensors  # noqa: F401 - they add readers
from robosim.kernels.readings.forces import report_forces
from robosim.kernels.readings.motion import report_energy, report_frame
from robosim.kernels.readings.range_sensors import place_sensed_shapes
from robosim.kernels.readings.readers import readers, write_reading
from robosim.kernels.readings.sampling import deliver_samples, is_due
from robosim.kernels.readings.wrenches import report_wrenches
from robosim.kernels.records.sensors import Sensor
from robosim.kernels.records.world import OF_THE_STEP, Reading, World
from robosim.kernels.tree.kinematics import forward_kinematics


@stage
def take_readings(world: World, wanted: int) -> None:
    """For those that need a step, it must have been planned."""
    if not world.known & Reading.POSES:
        _find_poses(world)
    missing = (wanted | (Reading.FORCES if wanted & OF_THE_STEP else 0)) & (world.known ^ -1)
    if missing and not world.known & (Reading.ENERGY | Reading.KINEMATIC_SENSORS | Reading.FORCES):
        _spread_velocities(world)
    if missing & Reading.FORCES:
        report_forces(world)
    if missing & Reading.ENERGY:
        report_energy(world)
    if missing & Reading.KINEMATIC_SENSORS:
        read_sensors(world, False)
    if missing & Reading.WRENCHES:
        report_wrenches(world)
    if missing & (Reading.FORCE_SENSORS | Reading.WRENCHES):  # Those that were read without the wrenches lack them.
        read_sensors(world, True)
    if missing & Reading.FRAME:
        report_frame(world)
    world.known |= Reading.POSES | (missing & ~Reading.FRAME)


@optional_stage(has(Sensor))
def read_sensors(world: World, need_forces: bool) -> None:
    if len(world.sensed_shapes) and not need_forces:
        place_sensed_shapes(world)
    for sensor in world.sensors:
        if sensor.needs_forces == need_forces and any_lane(is_due(sensor.sampling)):
            for kinds, read in readers():
                if sensor.kind in kinds:
                    write_reading(sensor, 0, read(world, sensor))
                    break
    if len(world.samplings):
        deliver_samples(world, need_forces)


@optional_stage(on_demand)
def _find_poses(world: World) -> None:
    """A batch may have put in the `mid_speeds` of a step that it planned earlier."""
    if len(world.mocaps):
        aim_mocaps(world)
    for mechanism in world.mechanisms:
        for dof in mechanism.dofs:
            dof.mid_speed = 0.0 if mechanism.is_asleep else world.mid_speeds[dof.v_index]
        forward_kinematics(world, mechanism)
        if len(mechanism.coordinates):
            measure_coordinates(world, mechanism)


@kernel
def _spread_velocities(world: World) -> None:
    world.ground.acceleration = Spatial(ZERO, -world.gravity)
    for mechanism in world.mechanisms:
        for body in mechanism.bodies:
            velocity = body.parent.start_velocity
            for dof in body.dofs:
                velocity += dof.axis * world.v[dof.v_index]
            body.start_velocity = velocity
