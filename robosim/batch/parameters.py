"""From a variation's arrays to the fields of a workspace."""

import warnings
from collections.abc import Iterator, Mapping

import numpy as np

from robosim.spatial import Array
from robosim.tables.build import Flattened
from robosim.tables.delays import control_weights
from robosim.tables.masses import body_masses, link_masses

Fields = Mapping[str, Array]
Parameters = Iterator[tuple[str, Array]]
_NO_GAIN = "no actuator has such a gain"


def parameters_of(fields: Fields, flat: Flattened) -> dict[str, Array]:
    """Return the fields that differ, with a row for each world. `fields` come from `variation.written_out`."""
    found = [
        *_of_masses(fields, flat),
        *_of_joints(fields, flat),
        *_of_contacts(fields, flat),
        *_of_drives(fields, flat),
        *_of_delays(fields, flat),
    ]
    found += [("gravity", fields["gravity"])] if "gravity" in fields else []
    return {name: np.array(rows, order="C").reshape(len(rows), -1) for name, rows in found if rows.size}


def _acts(fields: Fields, name: str, has_object: object, cause: str) -> bool:
    if name in fields and not has_object:
        warnings.warn(f"{name} changes nothing: {cause}", stacklevel=2)
    return name in fields and bool(has_object)


def _of_masses(fields: Fields, flat: Flattened) -> Parameters:
    if "mass_scale" in fields or "center_of_mass_shift" in fields:
        shifts = fields.get("center_of_mass_shift", 0.0)
        links = link_masses(flat.tree, fields.get("mass_scale", np.ones(np.shape(shifts)[:2])), shifts)
        masses, of_mocaps = body_masses(flat.tree, links), flat.tables.counts.get("Mocap", 0)
        yield "Body.mass", np.pad(masses.flat()[:, :-1], ((0, 0), (0, of_mocaps), (0, 0)))
        yield "Link.mass", links.flat()
        yield "static_moment", masses.mass[:, -1:] * masses.center[:, -1]


def _of_joints(fields: Fields, flat: Flattened) -> Parameters:
    values = flat.tables.values
    for name in {"damping", "armature"} & fields.keys():  # The tables may have added to the joint's own.
        own = [getattr(joint, name) for joint in flat.tree.joints for _ in range(joint.nv)]
        yield f"Dof.{name}", fields[name][:, values("Dof", "v_index")] + (values("Dof", name) - own)
    v_index = values("ScalarConstraint", "v_index")
    if _acts(fields, "joint_friction", (v_index >= 0).any(), "no joint takes dry friction, or it is disabled"):
        given = fields["joint_friction"][:, v_index]
        yield "ScalarConstraint.strength", np.where(v_index >= 0, given, values("ScalarConstraint", "strength"))


def _of_contacts(fields: Fields, flat: Flattened) -> Parameters:
    links, cause = flat.tables.values("Geom", "link"), "nothing can touch; is ground=True missing?"
    if _acts(fields, "friction_scale", len(links), cause):
        for name in ("sliding", "sliding_across"):
            yield f"Surface.{name}", fields["friction_scale"][:, None] * flat.tables.values("Surface", name)
    if _acts(fields, "link_friction_scale", len(links), cause):
        yield "Geom.friction_scale", np.where(links >= 0, fields["link_friction_scale"][:, links], 1.0)


def _of_drives(fields: Fields, flat: Flattened) -> Parameters:
    """A servo's force is gain · control + bias · (1, length, rate), so its gains show in the bias."""
    values = flat.tables.values
    order = values("Actuator", "control_index")
    if _acts(fields, "motor_strength", len(order), "the robot has no actuators; add some with with_drives"):
        yield "Actuator.strength", fields["motor_strength"][:, order]
    orders = {"Actuator": order, "Motor": order[values("Motor", "actuator")]}
    if _acts(fields, "motor_speed", values("Motor", "has_curve").any(), "no actuator has a torque–speed curve"):
        yield "Motor.back_emf", values("Motor", "back_emf") / fields["motor_speed"][:, orders["Motor"]]
    biases = {record: values(record, "bias").reshape(-1, 3) for record in orders if len(orders[record])}
    scales = [
        fields[name] if _acts(fields, name, any(b[:, k].any() for b in biases.values()), _NO_GAIN) else None
        for name, k in (("kp_scale", 1), ("kv_scale", 2))
    ]
    given = [scale for scale in scales if scale is not None]
    for record, bias in biases.items() if given else ():
        kp, kv = ((np.ones_like(given[0]) if scale is None else scale)[:, orders[record]] for scale in scales)
        main = np.where(bias[:, 1] != 0, kp, np.where(bias[:, 2] != 0, kv, 1.0))
        yield f"{record}.gain", values(record, "gain") * main[..., None]
        yield f"{record}.bias", bias * np.stack([main, kp, kv], axis=-1)


def _of_delays(fields: Fields, flat: Flattened) -> Parameters:
    """A control that is not interpolated is late by the nearest whole number of steps, unless the robot sets that."""
    actuators = flat.robot.actuators
    if _acts(fields, "action_delay", actuators, "it delays ctrl, and the robot has no actuators"):
        delays, dt = fields["action_delay"], flat.tables.values("World", "dt")[0]
        is_whole = [a.interpolation == "zoh" for a in actuators] & (delays != [a.delay for a in actuators])
        length = flat.tables.span("World", "control_history").length // len(actuators)
        yield (
            "delay_weights",
            control_weights(flat.robot, np.where(is_whole, np.rint(delays / dt), delays / dt), length),
        )
