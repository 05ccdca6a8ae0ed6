"""The effort that a joint's limit and its actuators allow."""

import math
from collections.abc import Collection, Mapping

from robosim.description import Description, Joint
from robosim.description.tree import rated_effort


def actuator_efforts(description: Description, unbounded: Collection[str] = ()) -> dict[str, tuple[float, float]]:
    """Return the least and the most that each driven joint's actuators give. Those in `unbounded` have no limit."""
    totals: dict[str, tuple[float, float]] = {}
    for actuator in description.actuators:
        if actuator.joint is None or not actuator.gear[0]:
            continue
        low, high = actuator.force_range
        if actuator.name in unbounded:
            low, high = -math.inf, math.inf
        elif actuator.gain[0] and not any((*actuator.gain[1:], *actuator.bias, actuator.motor, actuator.muscle)):
            least, most = sorted(actuator.gain[0] * control for control in actuator.control_range)
            low, high = max(low, least), min(high, most)
        least, most = sorted((actuator.gear[0] * low, actuator.gear[0] * high))
        before = totals.get(actuator.joint, (0.0, 0.0))
        totals[actuator.joint] = (before[0] + least, before[1] + most)
    if any(actuator.site for actuator in description.actuators) or any(tendon.path for tendon in description.tendons):
        return {}  # What these add to a joint depends on the pose.
    pulled = {name for tendon in description.tendons for name in tendon.joints}
    return {name: total for name, total in totals.items() if name not in pulled}


def effort_range(joint: Joint, driven: Mapping[str, tuple[float, float]]) -> tuple[float, float]:
    """Return the least and greatest effort of a one-axis joint, in N m or N. `driven` is from `actuator_efforts`."""
    low, high = driven.get(joint.name, (-math.inf, math.inf))
    limit = rated_effort(joint)
    return max(low, joint.actuator_range[0], -limit), min(high, joint.actuator_range[1], limit)
