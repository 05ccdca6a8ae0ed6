"""SDFormat's values, which are the texts of elements."""

from numpy.typing import ArrayLike

from robosim.formats.xml.markup import Element, add, tidy
from robosim.spatial import Array, roll_pitch_yaw


def add_values(parent: Element, /, *path: str, **values: str | ArrayLike | None) -> None:
    """Add a child for each value that is not None, below a path of tags that is made where it is missing."""
    texts = add(None, "values", **values).items()
    for tag in path if texts else ():
        found = parent.find(tag)
        parent = add(parent, tag) if found is None else found
    for name, text in texts:
        add(parent, str(name)).text = str(text)


def add_pose(parent: Element, pose: Array) -> None:
    """Add the `<pose>` of a 4×4 transform, unless it is the default."""
    numbers = [*tidy(pose[:3, 3]), *tidy([*roll_pitch_yaw(pose[:3, :3]), 1.0])[:3]]
    add_values(parent, pose=numbers if any(numbers) else None)
