"""Sensors and cameras."""

import math

from robosim.description import Camera, Reference, Sensor
from robosim.description.sensing import FRAME_KINDS, SENSOR_KINDS
from robosim.diagnostics import Finding
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.poses import read_pose
from robosim.formats.unsupported import Unsupported
from robosim.formats.xml.fields import Fields
from robosim.spatial import Array, frozen

_MODES = ("fixed", "track", "trackcom", "targetbody", "targetbodycom")
_OTHER_SIZES = {"camprojection": 2, "normal": 3, "fromto": 6}
# What rangefinders and contact sensors can be asked for.
_DATA_SIZES = dict.fromkeys(("dir", "origin", "point", "normal", "force", "torque", "pos", "tangent"), 3)


def read_camera(element: Element, placement: Array, link: str | None, fields: Fields) -> Camera:
    """Return a camera. Its `fovy` is in degrees whatever the compiler says, and a lens overrides it."""
    is_orthographic = element.attributes.get("projection") == "orthographic" or fields.flag(element, "orthographic")
    extent = fields.number(element, "fovy", 45.0)
    height, rows = (fields.numbers(element, name, (0.0, 0.0))[1] for name in ("sensorsize", "resolution"))
    focal = fields.numbers(element, "focal", (0.0, 0.0))[1]
    focal = fields.numbers(element, "focalpixel", (0.0, 0.0))[1] * height / (rows or math.inf) or focal
    if height > 0 and focal > 0:
        extent = math.degrees(2 * math.atan(height / 2 / focal))
    if not 0 < extent < (math.inf if is_orthographic else 180):
        fields.refuse(element, "fovy", "is no field of view", "give an angle between 0 and 180 degrees")
    return Camera(
        element.name,
        link,
        frozen(placement @ read_pose(element, fields)),
        extent if is_orthographic else math.radians(extent),
        is_orthographic,
        fields.choice(element, "mode", _MODES, "fixed"),
        element.attributes.get("target") or None,
        element.source,
    )


def read_sensor(element: Element, findings: list[Finding], unsupported: Unsupported) -> Sensor:
    """Return a sensor. One that is not simulated keeps its place in `sensordata`."""
    fields, kind = element.fields(findings, "sensor"), element.tag
    wanted = element.attributes.get("data", "found" if kind == "contact" else "dist").split()
    is_special = "camera" in element.attributes or wanted != ["dist"] or fields.flag(element, "enclosed")
    if kind not in SENSOR_KINDS or is_special:
        feature = f"{kind} sensors" + " with these settings" * (kind in SENSOR_KINDS)
        unsupported.add(feature, element.source, "they keep their places in sensordata, and read zero")
        size = sum(_DATA_SIZES.get(word, 1) for word in wanted) * fields.integer(element, "num", 1)
        size = fields.integer(element, "dim", _OTHER_SIZES.get(kind, size))
        return Sensor(element.name, kind, min(max(size, 0), 10_000), is_simulated=False, source=element.source)
    if fields.number(element, "delay") or any(fields.sequence(element, "interval")):
        unsupported.add("delays and intervals of sensors", element.source, "they read the present state")
    size, measured, _ = SENSOR_KINDS[kind]
    if measured == "frame":
        subject: Reference | None = _frame(element, "obj", fields)
        is_relative = "refname" in element.attributes or "reftype" in element.attributes
        reference = _frame(element, "ref", fields) if is_relative else None
    else:
        attribute = "body" if measured == "link" else measured
        subject, reference = Reference(measured, fields.text(element, attribute)) if measured else None, None
    if kind == "insidesite":
        reference = Reference("site", fields.text(element, "site"))
    cutoff = max(fields.number(element, "cutoff"), 0.0)
    return Sensor(element.name, kind, size, subject, reference, cutoff, source=element.source)


def _frame(element: Element, prefix: str, fields: Fields) -> Reference:
    fields.require(element, f"{prefix}type")
    kind = fields.choice(element, f"{prefix}type", FRAME_KINDS, "site")
    return Reference(FRAME_KINDS[kind], fields.text(element, f"{prefix}name"))
