"""Cameras."""

import math

from robosim.description import Camera
from robosim.formats.mjcf.reader.elements import Element
from robosim.formats.mjcf.reader.poses import read_pose
from robosim.formats.xml.fields import Fields
from robosim.spatial import Array, frozen

_MODES = ("fixed", "track", "trackcom", "targetbody", "targetbodycom")


def read_camera(element: Element, placement: Array, link: str | None, fields: Fields) -> Camera:
    """Return a camera. Its `fovy` is in degrees whatever the compiler says, and a lens overrides it."""
    is_orthographic = element.attributes.get("projection") == "orthographic" or fields.flag(element, "orthographic")
    extent, (width, height) = fields.number(element, "fovy", 45.0), fields.numbers(element, "sensorsize", (0.0, 0.0))
    columns, rows = (max(int(count), 1) for count in fields.numbers(element, "resolution", (1, 1)))

    def on_sensor(name: str) -> tuple[float, float]:
        (x, y), (across, up) = (fields.numbers(element, word, (0.0, 0.0)) for word in (name, f"{name}pixel"))
        return across * width / columns or x, up * height / rows or y

    if height > 0 and (focal := on_sensor("focal")[1]) > 0:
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
        (columns, rows),
        (width, height),
        on_sensor("focal"),
        on_sensor("principal"),
    )
