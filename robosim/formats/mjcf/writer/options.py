"""MJCF's `<option>`, and what makes MuJoCo hold constraints as the robot's constraint model does."""

from dataclasses import replace
from typing import Any

import numpy as np

from robosim.description import Description
from robosim.description.document import TIMESTEP
from robosim.formats.losses import CHANGED, REWRITTEN, Losses
from robosim.formats.mjcf.attributes import written_attributes
from robosim.formats.mjcf.reader.softness import MODEL_ENTRY
from robosim.formats.xml.markup import Element, add
from robosim.model.core import Model, description_of
from robosim.model.kinematics import axis_inertias

_FLAGS = {"contacts": "contact", "limits": "limit", "friction": "frictionloss", "equalities": "equality"}
_IS_SOFTNESS = "starts-with(name(), 'solref') or starts-with(name(), 'solimp')"
_USES = {
    "joint": ("limit", "friction"),
    "geom": ("",),
    "pair": ("",),
    "equality": ("",),
    "tendon": ("limit", "friction"),
}
_STIFF_SOLIMP = (0.999, 0.999, 0.001, 0.5, 2.0)
_STIFF_SHARE = 0.25  # Of a joint's inertia: what its damping and stiffness may add to it in a step.


def set_options(element: Element, robot: Model, losses: Losses) -> None:
    """Fill in the `<option>`. It always states the step, since MJCF's default is not that of the other formats."""
    options = description_of(robot).options
    step, integrator = options.timestep or TIMESTEP, "implicitfast" if options.implicit_damping == "all" else None
    if options.constraint_model == "rigid":
        options = replace(options, cone="elliptic", impratio=10.0, noslip_iterations=3, bounds_time_constants=True)
        options, integrator = replace(options, implicit_damping="all"), _integrator_like_ours(robot, step, losses)
    stated = {"timestep": step, "gravity": options.gravity, **written_attributes(options)}
    settings = add(None, "option", **stated, integrator=integrator)
    element.attrib.update(dict(settings.items()))
    switches = {"filterparent": options.filters_parent_contacts, "refsafe": options.bounds_time_constants}
    switches["eulerdamp"] = options.implicit_damping != "none"
    flags = [_FLAGS[word] for word in sorted(options.disabled)] + [flag for flag, on in switches.items() if not on]
    if flags:
        add(element, "flag", **dict.fromkeys(flags, "disable"))


def state_constraint_model(root: Element, defaults: Element, description: Description, losses: Losses) -> None:
    """Give a rigid robot stiff defaults, and name the model wherever the attributes would suggest the other."""
    model = description.options.constraint_model
    stated: Any = root.xpath(f"//@*[{_IS_SOFTNESS}]")
    if model == "soft" and stated:
        return
    add(add(root, "custom"), "text", name=MODEL_ENTRY, data=model)
    if model == "soft":
        return
    solref = 2 * (description.options.timestep or TIMESTEP), 1.0  # MuJoCo allows no shorter time constant.
    for tag, uses in _USES.items():
        add(
            defaults, tag, **{f"solref{use}": solref for use in uses}, **{f"solimp{use}": _STIFF_SOLIMP for use in uses}
        )
    stiff = {text for default in defaults for text in default.attrib.values()}
    for value in stated:
        owner = value.getparent()
        del owner.attrib[value.attrname]
        if value not in stiff:
            what = "the robot is rigid, so stiff values took the place of the solref and solimp of"
            losses.add_name(CHANGED, what, owner.get("name", owner.tag), description.options.constraint_model_source)


def _integrator_like_ours(robot: Model, step: float, losses: Losses) -> str:
    """The others solve for constraints as if there were no damping, so a robot with stiff drives trembles on its feet.

    Those of first order also take a few per cent of a linkage's energy each second.
    """
    added = {joint.name: step * (joint.damping + step * joint.stiffness) for joint in robot.joints if joint.nv == 1}
    is_damped = any(tendon.damping for tendon in robot.tendons) or any(j.damping for j in robot.joints if j.nv > 1)
    for actuator in robot.actuators:
        _, stiffness, damping = actuator.bias
        is_damped |= bool(damping or actuator.gain[2])
        if actuator.joint in added:
            added[actuator.joint] -= step * (damping + step * stiffness) * actuator.gear[0] ** 2
    shares = np.array([added.get(joint.name, 0.0) for joint in robot.joints[: len(robot.links)]])
    if shares.any() and (stiff := np.flatnonzero(shares > _STIFF_SHARE * axis_inertias(robot, robot.rest_pose))).size:
        what = 'the integrator is "discrete", which MuJoCo has had since September 2026, for the stiff damping of'
        hint = 'for an older MuJoCo write "implicitfast", under which contacts and dry friction may tremble'
        losses.add(REWRITTEN, what, (robot.joints[index] for index in stiff), hint)
        return "discrete"
    return "RK4" if robot.shape.cycles and not (is_damped or shares.any()) else "implicitfast"
