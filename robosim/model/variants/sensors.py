"""Sensors, added from Python."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

from robosim.description import WORLD, Description, Reference, Sensor
from robosim.description.references import names_in
from robosim.description.sensing import FRAME_KINDS, REDUCTIONS, SENSOR_DATA, SENSOR_KINDS
from robosim.diagnostics import unknown_name
from robosim.model.core import Model, description_of
from robosim.model.variants.arguments import listed, refuse_taken, within

End = str | tuple[str, str] | None

_FRAMES, _SHAPES = tuple(FRAME_KINDS.values()), ("link", "shape", "site")
# What the subject and the reference may be, by a sensor's kind or else by what it measures. None may be left out.
_ENDS: Mapping[str, tuple[tuple[str | None, ...], ...]] = {
    "rangefinder": (("site", "camera"), (None,)),
    "camprojection": (("site",), ("camera",)),
    "insidesite": (_FRAMES, ("site",)),
    "contact": ((*_SHAPES, "subtree", None), ("link", "shape", "subtree", None)),
    "shapes": (_SHAPES, _SHAPES),
    "frame": (_FRAMES, (*_FRAMES, None)),
}


def with_sensor(
    robot: Model,
    name: str,
    kind: str,
    ends: tuple[End, End],
    cutoff: float,
    data: str | Iterable[str],
    slots: int,
    reduction: str,
    timing: tuple[float, float],
) -> Description:
    refuse_taken("sensor", name, (sensor.name for sensor in robot.sensors))
    if kind not in SENSOR_KINDS:
        raise unknown_name("kind of sensor", kind, SENSOR_KINDS)
    description, (size, measures, _) = description_of(robot), SENSOR_KINDS[kind]
    allowed = _ENDS.get(kind) or _ENDS.get(measures) or ((measures or None,), (None,))
    subject, reference = (
        _found(description, f"the {role} of a {kind} sensor", end, kinds)
        for role, end, kinds in zip(("subject", "reference"), ends, allowed, strict=True)
    )
    if subject and measures == "joint" and (joint := robot.joint(subject.name)).nv != min(size, 3):
        raise ValueError(f"a {kind} sensor cannot read the {joint.type.value} joint {joint.name!r}")
    if reduction not in REDUCTIONS or slots != int(within("slots", slots, 1)):
        raise ValueError(f"slots is a whole number, and reduction one of {', '.join(REDUCTIONS)}")
    if kind != "contact" and (slots, reduction) != (1, "none"):
        raise ValueError("only a contact sensor takes slots and a reduction")
    for camera in robot.cameras:
        if Reference("camera", camera.name) in (subject, reference) and camera.mode != "fixed":
            raise ValueError(f"camera {camera.name!r} tracks or aims, and sensors on such cameras are not simulated")
        if kind == "rangefinder" and subject == ("camera", camera.name):
            slots = math.prod(camera.resolution)
    choices = SENSOR_DATA.get(kind, {})
    words = listed(data) or list(choices)[:1]
    if words != [word for word in choices if word in words]:
        raise ValueError(f"the data of a {kind} sensor are, in this order: {', '.join(choices) or 'none to choose'}")
    size = int(slots) * sum(choices[word] for word in words) or size
    sensor = Sensor(name, kind, size, subject, reference, within("cutoff", cutoff))
    sensor = replace(sensor, data=tuple(words), slots=int(slots), reduction=reduction)
    sensor = replace(sensor, delay=within("delay", timing[0]), interval=(within("period", timing[1]), 0.0))
    return replace(description, sensors=(*robot.sensors, sensor))


def _found(description: Description, what: str, end: End, kinds: tuple[str | None, ...]) -> Reference | None:
    if end is None and None in kinds:
        return None
    allowed, names = [kind for kind in kinds if kind], names_in(description)
    if not allowed or end is None or not (isinstance(end, str) or end[0] in allowed):
        raise ValueError(f"{what} is {'the name of its ' + ' or '.join(allowed) if allowed else 'None'}, not {end!r}")
    name, wanted = (end, [kind for kind in allowed if kind in names]) if isinstance(end, str) else (end[1], [end[0]])
    known = {kind: names["link"] | {WORLD} if Reference(kind, name).is_link else names[kind] for kind in wanted}
    if not (found := [Reference(kind, name) for kind in wanted if name in known[kind]]):
        raise unknown_name(" or ".join(wanted), name, sorted(set().union(*known.values())))
    if len(found) > 1:
        raise ValueError(f"{what} is ambiguous: give {' or '.join(str(tuple(each)) for each in found)}")
    return found[0]
