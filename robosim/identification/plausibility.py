"""The messages for a log that cannot be what it is taken for."""

import math
from collections.abc import Sequence

import numpy as np

from robosim.description import Joint, JointType
from robosim.description.phrases import effort_unit, position_unit, span
from robosim.diagnostics import Source
from robosim.formats.text_files import InputError
from robosim.spatial import Array
from robosim.trajectory.logs.recording import Recording

_LONGEST_STEP = 0.5  # s
_FASTEST = 100.0  # In rad/s, for a joint that has no limit.
_TOO_FAR_APART = 100.0  # The factor between measured and predicted efforts that no error in a file explains.


def check_motion_units(recording: Recording, joints: Sequence[Joint], positions: Array) -> None:
    """Raise if the times or positions are plainly in other units."""
    here = Source(recording.file) if recording.file else None
    if len(recording.time) < 3:
        return
    if (step := np.median(np.diff(recording.time))) >= _LONGEST_STEP:
        advice = "if the times are not in seconds, give the unit, as in 'time [ms]'"
        raise InputError(f"the samples are {step:.3g} s apart, which is too far; {advice}", here)
    reach = max(1, min(round(0.1 / step), len(positions) // 2))
    for joint, values in zip(joints, positions.T, strict=True):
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


def check_effort_units(joints: Sequence[Joint], measured: Array, predicted: Array, here: Source | None) -> None:
    """Raise if the efforts are all zero, or out of all proportion to both the file's masses and its limits."""
    sizes = np.abs(measured).max(axis=0)
    if not sizes.any():
        raise InputError("all efforts are zero; the driver may not measure them", here)
    ratio, largest = np.linalg.norm(measured) / (np.linalg.norm(predicted) + 1e-300), joints[int(sizes.argmax())]
    is_allowed = sizes.max() <= 2 * largest.effort_limit < math.inf
    if ratio < 1 / _TOO_FAR_APART or (_TOO_FAR_APART < ratio < 1e100 and not is_allowed):
        found = f"the efforts are {ratio:.3g} times those that the file predicts"
        raise InputError(f"{found}; they must be in {effort_unit(largest)}, not currents, shares or other units", here)
