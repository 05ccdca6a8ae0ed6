"""First guesses for a search by simulation, from a linear regression on the differences of the logged positions.

With s the force that the file's actuator would give at rest, and α the factor by which the real one is stronger,

    s(t − delay) = (effort of the file's masses + damping · v + friction · sign v + armature · a) / α.

Noise and contact bias this, but it is seldom off by the factor of a hundred that a file's gains may be.
"""

from typing import NamedTuple

import numpy as np

from robosim.description import Actuator
from robosim.dynamics.dynamics import Dynamics
from robosim.identification.replay import Replay
from robosim.identification.scalars import gains_of
from robosim.identification.segments import Segments
from robosim.identification.solving import nonnegative_least_squares
from robosim.spatial import Array

_DELAYS = np.arange(0.0, 0.25, 0.004)  # s
_CLEAR = 1.2  # The factor by which the error must grow without the masses' effort, for α to be known.
_HEADROOM = 0.7  # Of the limit on the force, for an α that is not.


class Guesses(NamedTuple):
    """`values` by the names of parameters, and for each kind of loss the `usual` one (nv) that would explain all."""

    values: dict[str, float]
    usual: dict[str, Array]


def guesses_for(replay: Replay, dynamics: Dynamics, segments: Segments, fitted: set[str]) -> Guesses:
    """`fitted` names the parameters of actuators that may change."""
    robot, step, is_inner = dynamics.robot, segments.every * replay.dt, segments.is_logged[:, 2:]
    rates, q = dynamics.difference(segments.q[:, :-1], segments.q[:, 1:]) / step, segments.q[:, 1:-1][is_inner]
    v, a = ((rates[:, 1:] + rates[:, :-1]) / 2)[is_inner], (np.diff(rates, axis=1) / step)[is_inner]
    needed, values = dynamics.inverse(q, v, a, springs=True), dict[str, float]()
    speeds, accelerations = np.maximum(_rms(v), 0.1), np.maximum(_rms(a), 1.0)
    efforts = np.maximum(_rms(needed), dynamics.mass_matrix(q[0]).diagonal() * accelerations) + 1e-9
    edges = segments.starts[:, None] + step * (np.arange(segments.q.shape[1] - 1) + 0.5)
    for actuator in replay.commanded:
        if not actuator.joint or (joint := robot.joint(actuator.joint)).nv != 1 or not actuator.gain[0]:
            continue
        gear, dof, name = actuator.gear[0], joint.v_index, actuator.name
        delays = _DELAYS if f"{name}.delay" in fitted else np.array([actuator.delay])
        commands = np.array([replay.commands(actuator, segments, edges - delay)[is_inner] for delay in delays])
        drives = gear * (actuator.gain[0] * commands + actuator.bias[0] + actuator.bias[1] * gear * q[:, joint.q_index])
        columns = np.c_[
            v[:, dof], np.sign(v[:, dof]) * (np.abs(v[:, dof]) > 0.05 * speeds[dof]), a[:, dof], needed[:, dof]
        ]
        best, (damping, friction, armature), factor = _regression(actuator, columns, drives)
        gains = gains_of(actuator)
        main = next((kind for kind in ("kp", "kv") if gains[kind]), "strength")
        factor = factor if not fitted.isdisjoint((f"{name}.{main}", f"{name}.strength")) else 1.0
        damping, own = factor * damping, -actuator.bias[2] * gear**2
        values |= {f"{name}.delay": delays[best], f"{joint.name}.friction": factor * friction}
        values[f"{joint.name}.armature"] = joint.armature + factor * armature
        if main == "kp" and f"{name}.kv" in fitted:
            values[f"{name}.kv"] = max(damping - joint.damping, damping / 2) / gear**2
        else:
            values[f"{joint.name}.damping"] = max(damping - own * (1.0 if main == "kp" else factor), 0.0)
        main = main if f"{name}.{main}" in fitted else "strength"
        values[f"{name}.{main}"] = factor * gains[main]
        efforts[dof] = max(efforts[dof], factor * _rms(drives[best] - own * v[:, dof] * (not gains["kp"])))
    return Guesses(values, {"damping": efforts / speeds, "friction": efforts, "armature": efforts / accelerations})


def _regression(actuator: Actuator, columns: Array, drives: Array) -> tuple[int, Array, float]:
    """Return the best row of `drives`, the three losses over α, and α."""
    fits = [nonnegative_least_squares(columns, drive) for drive in drives]
    best = int(np.argmin([error for _, error in fits]))
    (weights, error), (losses, plain_error) = fits[best], nonnegative_least_squares(columns[:, :3], drives[best])
    if plain_error > _CLEAR * error:
        return best, weights[:3], float(1 / weights[3])
    limit = _HEADROOM * abs(actuator.gear[0]) * max(map(abs, actuator.force_range))
    return best, losses, float(min(1.0, limit / (np.abs(drives[best]).max() + 1e-300)))


def _rms(values: Array) -> Array:
    return np.asarray(np.sqrt(np.mean(values**2, axis=0)))
