"""MJCF's cameras and sensors."""

import math
from collections.abc import Mapping

from robosim.description import Reference, Sensor
from robosim.description.sensing import FRAME_KINDS, SENSOR_KINDS
from robosim.formats.losses import LEFT_OUT, Losses
from robosim.formats.mjcf.attributes import written_attributes
from robosim.formats.mjcf.reader.sensing import SHAPE_GROUPS
from robosim.formats.mjcf.writer.actuation import sample_count
from robosim.formats.mjcf.writer.poses import placed
from robosim.formats.xml.markup import Element, add
from robosim.model.core import Model

_WORDS = {kind: word for word, kind in FRAME_KINDS.items()}
_ATTRIBUTES = {kind: word for word, kind in SHAPE_GROUPS.items()}


def add_cameras(robot: Model, bodies: Mapping[str | None, Element], names: Mapping[str, str]) -> None:
    """Add each camera to its body. `names` are those of the bodies that were renamed."""
    for camera in robot.cameras:
        extent = camera.field_of_view if camera.is_orthographic else math.degrees(camera.field_of_view)
        add(
            bodies[camera.link],
            "camera",
            name=camera.name,
            **placed(camera.link_from_camera),
            fovy=None if camera.is_calibrated else extent,
            **written_attributes(camera),
            projection="orthographic" if camera.is_orthographic else None,
            mode=None if camera.mode == "fixed" else camera.mode,
            target=camera.target and names.get(camera.target, camera.target),
        )


def add_sensors(section: Element, robot: Model, names: Mapping[str, str], losses: Losses) -> None:
    """Add the sensors that are simulated."""
    idle = {Reference("actuator", actuator.name) for actuator in robot.actuators if actuator.is_idle}
    for sensor in robot.sensors:
        if not sensor.is_simulated or sensor.subject in idle:
            what = "sensors that robosim does not simulate were not kept, which shortens sensordata"
            losses.add(LEFT_OUT, what, [sensor])
            continue
        add(
            section,
            sensor.kind,
            name=sensor.name,
            **_measured(sensor, sensor.subject, "obj", names),
            **_measured(sensor, sensor.reference, "ref", names),
            data=" ".join(sensor.data) or None,
            num=sensor.slots if sensor.kind == "contact" and sensor.slots > 1 else None,
            cutoff=sensor.cutoff or None,
            **written_attributes(sensor),
            nsample=sample_count(robot, sensor.delay) or (1 if sensor.interval[0] else None),
        )


def _measured(sensor: Sensor, end: Reference | None, role: str, names: Mapping[str, str]) -> dict[str, str]:
    if end is None:
        return {}
    measures, name = SENSOR_KINDS[sensor.kind].measures, names.get(end.name, end.name) if end.is_link else end.name
    if measures == "frame" and (sensor.kind, role) != ("insidesite", "ref"):
        return {f"{role}type": _WORDS[end.kind], f"{role}name": name}
    has_sides = measures == "shapes" and (sensor.kind, end.kind) != ("contact", "site")
    return {_ATTRIBUTES.get(end.kind, end.kind) + ("1" if role == "obj" else "2") * has_sides: name}
