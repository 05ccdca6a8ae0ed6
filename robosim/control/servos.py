"""A robot's own servos, which are made to give a controller's torques instead of fighting them."""

import numpy as np

from robosim.control.motors import Indices, transmission_of
from robosim.description.drives import Activation
from robosim.dynamics.passive import one_axis_positions
from robosim.kernels.records.control import Servos
from robosim.kernels.records.mechanism import Actuator
from robosim.kernels.structs import Struct
from robosim.sim.simulation import Simulation


def servos_of(sim: Simulation, dofs: Indices) -> Struct | None:
    """Return the actuators on these dofs whose force depends on the state, if there are any."""
    robot, transmission = sim.robot, transmission_of(sim.robot)
    if not (servos := [a for a in robot.actuators if any(a.bias) and transmission[a.index, dofs].any()]):
        return None
    rates, rows = transmission[[servo.index for servo in servos]], sim._model.control_indices.tolist()
    return Struct(
        Servos,
        actuators=sim._workspace.records(Actuator),
        rows=[rows.index(servo.index) for servo in servos],
        lengths=rates @ one_axis_positions(robot),
        rates=rates,
        moments=rates[:, dofs],
        shares=np.linalg.pinv(rates[:, dofs]).T,
        gains=[servo.gain for servo in servos],
        biases=[servo.bias for servo in servos],
        control_ranges=[servo.control_range for servo in servos],
        force_ranges=[servo.force_range for servo in servos],
        lags=[servo.activation is not Activation.NONE for servo in servos],
    )
