"""The rows of sensors. One that has none reads what `sensordata` starts with: zero, or a length that cannot change."""

import warnings
from itertools import accumulate
from typing import Any

import numpy as np

from robosim.description import Site
from robosim.description.sensing import SENSOR_KINDS, Sensor
from robosim.description.topology import subtree_of
from robosim.geometry import Shape
from robosim.model.cables import places_of, tendon_terms
from robosim.model.core import description_of, tendon_named
from robosim.robot import Robot
from robosim.spatial import IDENTITY
from robosim.tables.bodies import add_frame, loaded_links
from robosim.tables.geoms import shape_fields
from robosim.tables.kinds import SensorKind as Kind
from robosim.tables.masses import body_masses
from robosim.tables.pools import BLANK, Pools, Span
from robosim.tables.tree import Tree

_IN_OWN_AXES = {
    "accelerometer": Kind.ACCELERATION,
    "velocimeter": Kind.VELOCITY,
    "gyro": Kind.SPIN,
    "force": Kind.FORCE,
    "torque": Kind.TORQUE,
    "magnetometer": Kind.FIELD,
}
_KINDS = {
    **_IN_OWN_AXES,
    **dict.fromkeys(("framexaxis", "frameyaxis", "framezaxis"), Kind.AXIS),
    **{"framepos": Kind.POSITION, "framelinvel": Kind.VELOCITY, "framelinacc": Kind.ACCELERATION},
    **{"framequat": Kind.ORIENTATION, "frameangvel": Kind.SPIN, "frameangacc": Kind.SPIN_RATE},
    **{"touch": Kind.TOUCH, "insidesite": Kind.INSIDE, "e_kinetic": Kind.KINETIC_ENERGY},
    **{"subtreecom": Kind.CENTER, "subtreelinvel": Kind.CENTER_VELOCITY, "subtreeangmom": Kind.MOMENTUM},
    **{"jointpos": Kind.Q, "ballquat": Kind.Q, "jointvel": Kind.V, "ballangvel": Kind.V},
    **{"jointactuatorfrc": Kind.EFFORT, "e_potential": Kind.POTENTIAL_ENERGY},
    **{"tendonpos": Kind.LENGTH, "tendonvel": Kind.RATE, "tendonactuatorfrc": Kind.PULL},
    **{"actuatorpos": Kind.ACTUATOR_LENGTH, "actuatorvel": Kind.ACTUATOR_RATE, "actuatorfrc": Kind.ACTUATOR_FORCE},
    **dict.fromkeys(("jointlimitpos", "tendonlimitpos"), Kind.LIMIT_DEPTH),
    **dict.fromkeys(("jointlimitvel", "tendonlimitvel"), Kind.LIMIT_RATE),
    **dict.fromkeys(("jointlimitfrc", "tendonlimitfrc"), Kind.LIMIT_FORCE),
}
_ORIGIN = Site("", None, IDENTITY)


def sensor_starts(robot: Robot) -> list[int]:
    """Return where each sensor starts in `sensordata`, and then the length of that."""
    return list(accumulate((sensor.size for sensor in robot.sensors), initial=0))


def sensed_tendons(robot: Robot) -> set[str]:
    return {sensor.subject.name for sensor in robot.sensors if sensor.subject and sensor.subject.kind == "tendon"}


def add_sensors(pools: Pools, tree: Tree) -> dict[str, Span]:
    """Return the world's fields for them."""
    robot, starts = tree.robot, sensor_starts(tree.robot)
    data = np.zeros(starts[-1])
    for sensor, start in zip(robot.sensors, starts, strict=False):
        if sensor.is_simulated and (kind := _KINDS.get(sensor.kind)) is not None:
            fields = (_of_place if kind < Kind.Q else _of_transmission)(pools, tree, sensor, kind)
            if fields is not None:
                pools.add("Sensor", kind=int(kind), start=start, size=sensor.size, **fields)
            elif kind is Kind.LENGTH and sensor.subject:
                data[start] = tendon_terms(robot, robot.rest_pose, tendon_named(robot, sensor.subject.name))[0]
    return {"sensors": pools.since("Sensor", 0), "sensordata": pools.reals_holding(data)} if robot.sensors else {}


def _of_place(pools: Pools, tree: Tree, sensor: Sensor, kind: Kind) -> dict[str, Any] | None:
    robot = tree.robot
    site, reference = (places_of(robot)(*end) if end else _ORIGIN for end in (sensor.subject, sensor.reference))
    link, own = tree.link_index(site.link), reference if kind is Kind.INSIDE else site
    fields: dict[str, Any] = {"frame": add_frame(pools, tree, site), "reference": add_frame(pools, tree, reference)}
    fields |= {"in_own_axes": sensor.kind in _IN_OWN_AXES, "first_link": link, "last_link": link}
    if kind in (Kind.AXIS, Kind.FIELD):
        field = description_of(robot).options.magnetic_field
        fields["field"] = np.eye(3)["xyz".index(sensor.kind[5])] if kind is Kind.AXIS else field
    elif kind in (Kind.TOUCH, Kind.INSIDE):
        fields["zone"] = pools.add("Solid", **shape_fields(Shape(own.kind, own.size, source=sensor.source)))
    elif kind in (Kind.FORCE, Kind.TORQUE) or kind >= Kind.CENTER:
        links = range(len(robot.links))[subtree_of(robot.shape.parents, link)]
        fields |= {"shares": _add_shares(pools, tree, links), "last_link": links.stop - 1}
        fields["mechanism"] = tree.mechanism_of_body[tree.body_of_link[link]]
        if kind < Kind.CENTER and any(
            (cycle.parent in links) != (cycle.child in links) for cycle in robot.shape.cycles
        ):
            message = f"sensor {sensor.name!r} is inside a loop, and reads what the loop carries round it too"
            warnings.warn(f"{message}; joint_wrench tells the two apart", stacklevel=2)
    return fields


def _add_shares(pools: Pools, tree: Tree, links: range) -> Span:
    """Whole bodies give their own mass, which a batch may vary. The links on the topmost may be only a part of it."""
    start, loads = pools.count("Share"), {link: row for row, link in enumerate(loaded_links(tree))}
    for link in links:
        body = tree.body_of_link[link]
        fields = {"body": tree.row_of_link(link), "load": loads.get(link, BLANK)}
        if body == BLANK or tree.joints[body].index not in links:
            pools.add(
                "Share", mass=body_masses(tree, 1.0 * (np.arange(len(tree.robot.links)) == link)).flat()[body], **fields
            )
        else:
            pools.add("Share", is_whole=tree.joints[body].index == link, **fields)
    return pools.since("Share", start)


def _of_transmission(pools: Pools, tree: Tree, sensor: Sensor, kind: Kind) -> dict[str, Any] | None:
    assert sensor.subject is not None
    name, measured = sensor.subject.name, SENSOR_KINDS[sensor.kind][1]
    if kind in (Kind.Q, Kind.V, Kind.EFFORT):
        joint = tree.robot.joint(name)
        return (
            {"index": joint.q_index if kind is Kind.Q else joint.v_index} if joint.nv >= min(sensor.size, 3) else None
        )
    if kind in (Kind.LIMIT_DEPTH, Kind.LIMIT_RATE, Kind.LIMIT_FORCE):
        law = pools.named.get(("Law", f"{measured} {name}"))
        return None if law is None else {"limit": law}
    record = "Actuator" if measured == "actuator" else "Coordinate"
    if (row := pools.named.get((record, name))) is None:
        return None
    owners = (mechanism[f"{record.lower()}s"] for mechanism in pools.rows["Mechanism"])
    return {record.lower(): row, "mechanism": next(i for i, own in enumerate(owners) if row < own.indices.stop)}
