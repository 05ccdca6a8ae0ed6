"""The messages for a log that cannot be what it is taken for."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from robosim.description import Joint, JointType
from robosim.description.phrases import effort_unit, position_unit, span
from robosim.diagnostics import Source
from robosim.dynamics.dynamics import Dynamics
from robosim.formats.text_files import InputError
from robosim.identification.equations import Equations
from robosim.spatial import Array
from robosim.trajectory.logs.recording import Recording

_LONGEST_STEP = 0.5  # s
_FASTEST = 100.0  # In rad/s, for a joint that has no limit.
_TOO_LIGHT = 0.35  # The share of a file's masses below which the log is more likely to be wrong than the file.
_TOO_FAR_APART = 100.0  # The factor between measured and predicted efforts that no error in a file explains.


def check_motion_units(recording: Recording, joints: Sequence[Joint]) -> None:
    """Raise if the times or positions are plainly in other units."""
    here = Source(recording.file) if recording.file else None
    if len(recording.time) < 3:
        return
    if (step := np.median(np.diff(recording.time))) >= _LONGEST_STEP:
        advice = "if the times are not in seconds, give the unit, as in 'time [ms]'"
        raise InputError(f"the samples are {step:.3g} s apart, which is too far; {advice}", here)
    reach = max(1, min(round(0.1 / step), len(recording.time) // 2))
    for joint in joints:
        values = recording.series["position"][joint.name]
        turns, unit = joint.type is JointType.REVOLUTE, position_unit(joint)
        advice = (
            f"if it is in {'degrees' if turns else 'millimetres'}, head it '{joint.name} [{'deg' if turns else 'mm'}]'"
        )
        room = math.pi if turns else joint.upper - joint.lower
        if values.min() < joint.lower - room or values.max() > joint.upper + room:
            found, limits = span(values.min(), values.max()), span(joint.lower, joint.upper, unit)
            raise InputError(f"joint {joint.name!r} goes from {found}, but its limits are {limits}; {advice}", here)
        speeds = np.abs(values[reach:] - values[:-reach]) / (recording.time[reach:] - recording.time[:-reach])
        fastest = 10 * joint.velocity_limit if 0 < joint.velocity_limit < math.inf else _FASTEST
        if (speed := np.quantile(speeds, 0.95)) > fastest:
            raise InputError(f"joint {joint.name!r} moves at {speed:.3g} {unit}/s, which it cannot; {advice}", here)


def check_effort_units(
    joints: Sequence[Joint], equations: Equations, is_scale_stated: bool, has_payload: bool, here: Source | None
) -> Iterator[str]:
    """Raise if the efforts are all zero, or are too small for the file's masses or out of all proportion to them."""
    measured, sizes = equations.measured, np.abs(equations.measured).max(axis=0)
    if not sizes.any():
        raise InputError("all efforts are zero; the driver may not measure them", here)
    ratio = np.linalg.norm(measured) / (np.linalg.norm(equations.predicted) + 1e-300)
    largest, scale = joints[int(sizes.argmax())], "give their scale as effort_scale or --effort-scale"
    is_allowed = sizes.max() <= 2 * largest.effort_limit < math.inf
    if ratio < 1 / _TOO_FAR_APART or (_TOO_FAR_APART < ratio < 1e100 and not is_allowed):
        found = f"the efforts are {ratio:.3g} times those that the file predicts"
        raise InputError(f"{found}; they must be in {effort_unit(largest)}, or else {scale}", here)
    index = int(np.argmax(np.linalg.norm(equations.weights + equations.inertial, axis=0)))
    (weight, inertia), (weight_error, inertia_error) = _shares(equations, index)
    name, has_inertia = repr(joints[index].name), inertia - inertia_error > _TOO_LIGHT
    if abs(weight) + weight_error < _TOO_LIGHT / 2 and has_inertia and inertia > 4 * abs(weight):
        problem = f"the efforts of {name} accelerate the file's masses, but bear only {weight:.0%} of their weight"
        advice = "if the controller takes gravity out, say gravity_compensated=True or --gravity-compensated"
        if not is_scale_stated:
            raise InputError(f"{problem}; {advice}; if they are currents, {scale}, which is 1 for true torques", here)
        yield f"{problem}; {advice}"
    elif min(weight + weight_error, inertia + inertia_error) < _TOO_LIGHT:
        share = weight if weight + weight_error < _TOO_LIGHT else inertia
        problem = f"the efforts of {name} are {share:.2g} times what the file's masses need"
        if not is_scale_stated:
            causes = "currents, of the other sign, or without gravity (gravity_compensated)"
            raise InputError(f"{problem}; they may be {causes}; {scale}, which is 1 if the file is wrong", here)
        yield problem
    elif weight - weight_error > 1 / _TOO_LIGHT and not (is_scale_stated or has_payload):
        problem = f"the efforts of {name} are {weight:.3g} times what the file's masses need"
        yield f"{problem}; if they are no torques, {scale}"


def _shares(equations: Equations, index: int) -> tuple[Array, Array]:
    """Return the factors on the file's weights and inertia that explain one joint's efforts, and their errors."""
    speeds = equations.speeds[:, index]
    columns = np.c_[equations.weights[:, index], equations.inertial[:, index], speeds, np.sign(speeds)]
    measured = equations.measured[:, index]
    inverse = np.linalg.inv(columns.T @ columns + 1e-9 * (np.sum(columns**2) + 1e-9) * np.eye(4))
    factors = inverse @ columns.T @ measured
    # Errors of the model are not independent, so the whole log counts as only a few measurements.
    misfit = np.sum((measured - columns @ factors) ** 2) + 1e-4 * measured @ measured
    return factors[:2], np.sqrt(inverse.diagonal()[:2] * misfit) / 2


def check_is_passive(dynamics: Dynamics, q: Array, v: Array, logs: NDArray[np.intp], here: Source | None) -> None:
    """Raise if the robot gains more energy within one of the `logs` than wrong masses could explain."""
    robot = dynamics.robot
    if any(joint.stiffness for joint in robot.joints) or any(tendon.stiffness for tendon in robot.tendons):
        return
    kinetic = np.einsum("ni,nij,nj->n", v, dynamics.mass_matrix(q), v) / 2
    potential = -robot.mass * dynamics.center_of_mass(q) @ dynamics.gravity
    slack = 0.25 * (np.ptp(potential) + kinetic.max())
    for own in (logs == log for log in np.unique(logs)):
        least = np.minimum.accumulate((potential + kinetic / _TOO_LIGHT)[own])
        if ((potential + kinetic * _TOO_LIGHT)[own] > least + slack).any():
            advice = "head their columns like 'elbow.torque' or 'elbow.ctrl', or record a simulation's with record="
            raise InputError(f"the log has no torques and no commands, but something drives the robot; {advice}", here)
