"""Sensors."""

import math
from collections.abc import Sequence
from typing import Any

from robosim.description import Camera, Reference, Sensor, codes
from robosim.description.sensing import FRAME_KINDS, SENSOR_DATA, SENSOR_KINDS
from robosim.diagnostics import Finding
from robosim.formats.mjcf.attributes import read_attributes
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.ranges import read_delay
from robosim.formats.unsupported import Unsupported
from robosim.formats.xml.fields import Fields

SHAPE_GROUPS = {"geom": "shape", "body": "link", "subtree": "subtree", "site": "site"}
_MOST_SLOTS = 1 << 21


def read_sensor(
    element: Element, cameras: Sequence[Camera], timestep: float, findings: list[Finding], unsupported: Unsupported
) -> Sensor:
    """Return a sensor. One that is not simulated keeps its place in `sensordata`."""
    fields, kind = element.fields(findings, "sensor"), element.tag
    if kind not in SENSOR_KINDS:
        return _left_out(
            element, f"{kind} sensors", min(max(fields.integer(element, "dim", 1), 0), 10_000), unsupported
        )
    subject, reference = _ends(element, fields)
    seen_by = [camera for camera in cameras if Reference("camera", camera.name) in (subject, reference)]
    data, slots = _data(element, fields), fields.integer(element, "num", 1) if kind == "contact" else 1
    slots = math.prod(seen_by[0].resolution) if kind == "rangefinder" and seen_by else slots
    if not 0 < slots <= _MOST_SLOTS:
        message = f"it has {slots:,} slots, and may have 1 to {_MOST_SLOTS:,}"
        fields.report(codes.BAD_VALUE, element.source, message, "correct its num, or its camera's resolution")
    size = slots * sum(SENSOR_DATA[kind][word] for word in data) if data else SENSOR_KINDS[kind].size
    if fields.flag(element, "enclosed"):
        return _left_out(element, "insidesite sensors that measure enclosure", size, unsupported)
    if any(camera.mode != "fixed" for camera in seen_by):
        return _left_out(element, "sensors on cameras that track or aim", size, unsupported)
    timing = _timing(element, timestep, fields, unsupported)
    cutoff, others = max(fields.number(element, "cutoff"), 0.0), read_attributes(Sensor, element, fields, **timing)
    return Sensor(element.name, kind, size, subject, reference, cutoff, True, element.source, data, slots, **others)


def _timing(element: Element, timestep: float, fields: Fields, unsupported: Unsupported) -> dict[str, Any]:
    period, phase = fields.numbers(element, "interval", (0.0, 0.0), fewest=1)
    if period < 0 or not -period <= phase <= 0:
        fields.refuse(
            element, "interval", "is no period and phase", "give a period in s, and a phase from −period to 0"
        )
    if period and not fields.integer(element, "nsample", 0):
        message = "its interval does nothing without nsample, as in MuJoCo"
        fields.report(codes.TOLERATED_VALUE, element.source_of("interval"), message, 'add nsample="1"')
        period = phase = 0.0
    delay = read_delay(element, max(period, timestep), fields)
    if period and delay and element.attributes.get("interp", "zoh") != "zoh":
        unsupported.add("interpolations between a sensor's intervals", element.source, "each sample is held")
    return {"delay": delay, "interval": (period, phase)}


def _left_out(element: Element, feature: str, size: int, unsupported: Unsupported) -> Sensor:
    unsupported.add(feature, element.source, "they keep their places in sensordata, and read zero")
    return Sensor(element.name, element.tag, size, is_simulated=False, source=element.source)


def _data(element: Element, fields: Fields) -> tuple[str, ...]:
    if not (choices := list(SENSOR_DATA.get(element.tag, ()))):
        return ()
    given = element.attributes.get("data", "").split() or choices[:1]
    if (data := [word for word in choices if word in given]) != given:
        fields.refuse(element, "data", "has words that are unknown or out of order", f"choose from {' '.join(choices)}")
    return tuple(data)


def _ends(element: Element, fields: Fields) -> tuple[Reference | None, Reference | None]:
    kind, measured = element.tag, SENSOR_KINDS[element.tag].measures
    if measured == "shapes":
        return _shapes(element, "1", fields), _shapes(element, "2", fields)
    if kind == "insidesite":
        return _frame(element, "obj", fields), Reference("site", fields.text(element, "site"))
    if measured == "frame":
        is_relative = "refname" in element.attributes or "reftype" in element.attributes
        return _frame(element, "obj", fields), _frame(element, "ref", fields) if is_relative else None
    measured = "camera" if kind == "rangefinder" and "camera" in element.attributes else measured
    subject = (
        Reference(measured, fields.text(element, "body" if measured == "link" else measured)) if measured else None
    )
    return subject, Reference("camera", fields.text(element, "camera")) if kind == "camprojection" else None


def _shapes(element: Element, side: str, fields: Fields) -> Reference | None:
    """A contact sensor may leave a side open, and its only site counts as the first."""
    is_contact = element.tag == "contact"
    attributes = {
        word + side: kind for word, kind in SHAPE_GROUPS.items() if word != ("site" if is_contact else "subtree")
    }
    attributes |= {"site": "site"} if is_contact and side == "1" else {}
    given = [Reference(kind, name) for word, kind in attributes.items() if (name := element.attributes.get(word))]
    if len(given) > 1 or not (given or is_contact):
        message = f"it takes one of {', '.join(attributes)}, and has {len(given)}"
        fields.report(codes.BAD_VALUE if given else codes.MISSING_VALUE, element.source, message, "name just one")
    return given[0] if given else None


def _frame(element: Element, prefix: str, fields: Fields) -> Reference:
    fields.require(element, f"{prefix}type")
    kind = fields.choice(element, f"{prefix}type", FRAME_KINDS, "site")
    return Reference(FRAME_KINDS[kind], fields.text(element, f"{prefix}name"))
