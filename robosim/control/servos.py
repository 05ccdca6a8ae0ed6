"""Makes a robot's own servos give a controller's torques, instead of fighting them."""

import numpy as np

from robosim.control.motors import Indices, transmission_of
from robosim.description.drives import Activation
from robosim.dynamics.passive import one_axis_positions
from robosim.robot import Robot
from robosim.sim.simulation import Simulation
from robosim.spatial import Array


class Servos:
    """The actuators on the controlled dofs whose force depends on the state: (gain · x) u + bias · x."""

    def __init__(self, robot: Robot, dofs: Indices) -> None:
        transmission = transmission_of(robot)
        servos = [a for a in robot.actuators if any(a.bias) and transmission[a.index, dofs].any()]
        self.indices = np.array([servo.index for servo in servos], dtype=np.int64)
        self._rates = transmission[self.indices]
        self._lengths, self._moments = self._rates @ one_axis_positions(robot), self._rates[:, dofs]
        self._shares = np.linalg.pinv(self._moments)
        self._gain, self._bias = np.array([s.gain for s in servos]).T, np.array([s.bias for s in servos]).T
        self._controls = np.array([servo.control_range for servo in servos]).T
        self._forces = np.array([servo.force_range for servo in servos]).T
        self._lags = np.array([servo.activation is not Activation.NONE for servo in servos], dtype=bool)

    def deliver(self, sim: Simulation, torques: Array, next_v: Array, period: float) -> Array:
        """Set their controls for these torques at the speed that is expected, and return what is left for `tau`."""
        rate = self._rates @ next_v
        state = np.array([np.ones(len(rate)), self._lengths @ sim.q + period * rate, rate])
        gain, bias = (self._gain * state).sum(axis=0), (self._bias * state).sum(axis=0)
        wanted = (torques @ self._shares - bias) / np.where(gain == 0, np.inf, gain)
        signal = np.clip(wanted, *self._controls)
        sim.ctrl[self.indices] = np.where(self._lags, sim.ctrl[self.indices], signal)
        if self._lags.any():  # These answer too late to be steered, so `tau` cancels them.
            signal = np.where(self._lags, sim.activation[self.indices], signal)
        return np.asarray(torques - np.clip(gain * signal + bias, *self._forces) @ self._moments)
