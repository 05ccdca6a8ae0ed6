"""MJCF's cameras and sensors."""

import math
from collections.abc import Mapping

from robosim.description import Reference
from robosim.description.sensing import FRAME_KINDS, SENSOR_KINDS
from robosim.formats.losses import LEFT_OUT, Losses
from robosim.formats.mjcf.writer.poses import placed
from robosim.formats.xml.markup import Element, add
from robosim.model.core import Model

_WORDS = {kind: word for word, kind in FRAME_KINDS.items()}


def add_cameras(robot: Model, bodies: Mapping[str | None, Element], names: Mapping[str, str]) -> None:
    """Add each camera to its body. `names` are those of the bodies that were renamed."""
    for camera in robot.cameras:
        add(
            bodies[camera.link],
            "camera",
            name=camera.name,
            **placed(camera.link_from_camera),
            fovy=camera.field_of_view if camera.is_orthographic else math.degrees(camera.field_of_view),
            projection="orthographic" if camera.is_orthographic else None,
            mode=None if camera.mode == "fixed" else camera.mode,
            target=camera.target and names.get(camera.target, camera.target),
        )


def add_sensors(section: Element, robot: Model, names: Mapping[str, str], losses: Losses) -> None:
    """Add the sensors that are simulated."""

    def frame(prefix: str, reference: Reference) -> dict[str, str]:
        name = names.get(reference.name, reference.name) if reference.kind in ("link", "inertial") else reference.name
        return {f"{prefix}type": _WORDS[reference.kind], f"{prefix}name": name}

    idle = {Reference("actuator", actuator.name) for actuator in robot.actuators if actuator.is_idle}
    for sensor in robot.sensors:
        subject, reference = sensor.subject, sensor.reference
        if not sensor.is_simulated or subject in idle:
            losses.add(
                LEFT_OUT, "sensors that robosim does not simulate were not kept, which shortens sensordata", [sensor]
            )
            continue
        if subject is None:
            measured = {}
        elif SENSOR_KINDS[sensor.kind].measures == "frame":
            measured = frame("obj", subject)
        else:
            measured = {"body": frame("", subject)["name"]} if subject.kind == "link" else {subject.kind: subject.name}
        if reference is not None:
            measured |= {"site": reference.name} if sensor.kind == "insidesite" else frame("ref", reference)
        add(section, sensor.kind, name=sensor.name, **measured, cutoff=sensor.cutoff or None)
