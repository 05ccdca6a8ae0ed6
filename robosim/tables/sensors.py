"""The rows of sensors. One that has none reads what `sensordata` starts with: zero, or a length that cannot change."""

from itertools import accumulate
from typing import Any

import numpy as np

from robosim.description import Site
from robosim.description.sensing import REDUCTIONS, SENSOR_DATA, SENSOR_KINDS, Sensor
from robosim.description.topology import subtree_of
from robosim.geometry import Shape
from robosim.model.cables import places_of, tendon_terms
from robosim.model.core import description_of, tendon_named
from robosim.robot import Robot
from robosim.spatial import IDENTITY
from robosim.tables.bodies import add_frame
from robosim.tables.delays import delay_weights, history_length
from robosim.tables.geoms import shape_fields
from robosim.tables.pools import Pools, Span
from robosim.tables.sensed_shapes import SensedShapes
from robosim.tables.tree import Tree

_NEVER_CUT = "framequat", "ballquat", "framexaxis", "frameyaxis", "framezaxis", "contact", "normal", "fromto"
_ORIGIN = Site("", None, IDENTITY)


def sensor_starts(robot: Robot) -> list[int]:
    """Return where each sensor starts in `sensordata`, and then the length of that."""
    return list(accumulate((sensor.size for sensor in robot.sensors), initial=0))


def sensed_tendons(robot: Robot) -> set[str]:
    return {sensor.subject.name for sensor in robot.sensors if sensor.subject and sensor.subject.kind == "tendon"}


def add_sensors(pools: Pools, tree: Tree, has_ground: bool, dt: float) -> dict[str, Span]:
    """Return the world's fields for them."""
    robot, starts = tree.robot, sensor_starts(tree.robot)
    data, shapes = np.zeros(starts[-1]), SensedShapes(pools, tree, has_ground)
    sensordata = pools.reals_holding(data)
    lengths = {s.name: max(history_length(s.delay / dt, s.size), 1) for s in robot.sensors if s.delay or s.interval[0]}
    history = pools.reals(sum(lengths.get(sensor.name, 0) * sensor.size for sensor in robot.sensors))
    past = Span(history.start, 0)
    for sensor, start in zip(robot.sensors, starts, strict=False):
        if not sensor.is_simulated:
            continue
        _, measures, needs_forces = SENSOR_KINDS[sensor.kind]
        is_on_a_coordinate = measures in ("joint", "tendon", "actuator")
        if (fields := (_of_coordinate if is_on_a_coordinate else _of_frame)(pools, tree, sensor)) is not None:
            cutoff = sensor.cutoff if sensor.cutoff and sensor.kind not in _NEVER_CUT else np.inf
            kind = list(SENSOR_KINDS).index(sensor.kind)
            fields |= {"cutoff": cutoff} | shapes.fields_of(sensor) | _of_data(sensor)
            output = Span(sensordata.start + start, sensor.size)
            if sensor.name in lengths:
                past = Span(past.indices.stop, lengths[sensor.name] * sensor.size)
                samples = pools.reals(sensor.size)
                fields["sampling"] = _add_sampling(pools, sensor, dt, samples=samples, history=past, output=output)
                output = samples
            pools.add("Sensor", kind=kind, output=output, needs_forces=needs_forces, **fields)
        elif sensor.kind == "tendonpos" and sensor.subject:
            data[start] = tendon_terms(robot, robot.rest_pose, tendon_named(robot, sensor.subject.name))[0]
    tables = {"sensors": pools.since("Sensor", 0), "samplings": pools.since("Sampling", 0)}
    return tables | {"sensordata": sensordata, "sensor_history": history, "sensed_shapes": shapes.all()}


def _add_sampling(pools: Pools, sensor: Sensor, dt: float, **tables: Span) -> int:
    period, phase = sensor.interval
    weights = delay_weights(sensor.delay / dt, sensor.interpolation, tables["history"].length // sensor.size)
    return pools.add(
        "Sampling",
        **tables,
        weights=pools.reals_holding(weights),
        period=max(period / dt, 1.0),
        wait=(period + phase) / dt if phase else 0.0,
        needs_forces=SENSOR_KINDS[sensor.kind].needs_forces,
        needs_wrenches=sensor.kind in ("force", "torque"),
    )


def _of_data(sensor: Sensor) -> dict[str, Any]:
    bits = sum(1 << place for place, word in enumerate(SENSOR_DATA.get(sensor.kind, ())) if word in sensor.data)
    slots = {"slots": sensor.slots, "slot_size": sensor.size // sensor.slots}
    return slots | {"data": bits or 1, "reduction": REDUCTIONS.index(sensor.reduction)}


def _of_frame(pools: Pools, tree: Tree, sensor: Sensor) -> dict[str, Any] | None:
    robot, ends = tree.robot, {"frame": sensor.subject, "reference": sensor.reference}
    sites = {name: places_of(robot)(*end) if end else _ORIGIN for name, end in ends.items()}
    fields: dict[str, Any] = {
        name: add_frame(pools, tree, sites[name], bool(end and end.kind == "inertial" and sites[name].link))
        for name, end in ends.items()
    }
    subtree = range(len(robot.links))[subtree_of(robot.shape.parents, tree.link_index(sites["frame"].link))]
    is_in_site = sensor.kind == "contact" and sensor.subject and sensor.subject.kind == "site"
    if sensor.kind in ("touch", "insidesite") or is_in_site:
        zone = sites["reference" if sensor.kind == "insidesite" else "frame"]
        fields["zone"] = pools.add("Solid", **shape_fields(Shape(zone.kind, zone.size, source=sensor.source)))
        fields["has_zone"] = True
    return fields | {"last_link": subtree.stop - 1, "field": description_of(robot).options.magnetic_field}


def _of_coordinate(pools: Pools, tree: Tree, sensor: Sensor) -> dict[str, Any] | None:
    assert sensor.subject is not None
    name, measures = sensor.subject.name, SENSOR_KINDS[sensor.kind].measures
    if "limit" in sensor.kind:
        limit = pools.named.get(("ScalarConstraint", f"{measures} {name}"))
        return None if limit is None else {"limit": limit}
    if measures == "joint":
        joint = tree.robot.joint(name)
        return {"q_index": joint.q_index, "v_index": joint.v_index} if joint.nv >= min(sensor.size, 3) else None
    record = "Actuator" if measures == "actuator" else "Coordinate"
    if (row := pools.named.get((record, name))) is None:
        return None
    if record == "Actuator":
        return {"actuator": row}
    owners = (mechanism["coordinates"] for mechanism in pools.rows["Mechanism"])
    return {"coordinate": row, "mechanism": next(i for i, own in enumerate(owners) if row < own.indices.stop)}
