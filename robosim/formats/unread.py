"""What the source files hold that a `Robot` does not, and so no written file does."""

import re
from functools import cache
from pathlib import Path

from robosim.description import Actuator, Joint, Options, Tendon
from robosim.description.codes import NOT_SIMULATED
from robosim.description.mjcf_schema import ELEMENTS, INERT_ELEMENTS
from robosim.diagnostics import Source
from robosim.formats.losses import LEFT_OUT, Losses
from robosim.geometry import Surface
from robosim.model.core import Model, description_of
from robosim.schema import declarations

# What Gazebo, ROS and MoveIt add to URDF and SDFormat. MJCF has a schema.
_EXTENSIONS = (
    "transmission ros2_control plugin sensor calibration camera light gui scene script "
    "minDepth min_depth maxVel max_vel group end_effector"
)
_NOT_MJCF = re.compile(rb"<(robot|sdf|gazebo)[\s>]")
_DRAWN = {"texture", "layer", "material", "rgba", "content_type"}  # No physics reads these, but the writers keep them.


@cache
def _unread(is_mjcf: bool) -> re.Pattern[bytes]:
    tags, attributes = set(_EXTENSIONS.split()), {"k_position"}
    if is_mjcf:
        read = {field.mjcf for kind in (Joint, Tendon, Surface, Actuator, Options) for field in declarations(kind)}
        read = read.union(_DRAWN, *(classes.honoured for classes in ELEMENTS.values()))
        tags = {"plugin", "numeric", "text", "tuple", *INERT_ELEMENTS} - {"custom", *_DRAWN}
        attributes = {name for classes in ELEMENTS.values() for name in classes.attributes} - read
    # A comment is matched too, so that what it holds is passed over.
    tag, attribute = rf'<({"|".join(tags)})(?! name="robosim/)[\s>/]', rf"\s({'|'.join(attributes)})\s*="
    pattern = rf"<!--.*?(?:-->|\Z)|{tag}|{attribute}"
    return re.compile(pattern.encode(), re.DOTALL)


def list_unread(robot: Model, losses: Losses) -> None:
    """List the tags and attributes that the readers pass over, and whatever they warned is not simulated."""
    for file in (file for file in description_of(robot).files if ".usd" not in Path(file).suffix.lower()):
        try:
            content = Path(file).read_bytes()
        except OSError:
            continue
        first: dict[bytes, int] = {}
        for match in _unread(not _NOT_MJCF.search(content)).finditer(content):
            if match.lastindex:
                first.setdefault(match[match.lastindex], match.start(match.lastindex))
        for word, start in first.items():
            source = Source(file, content.count(b"\n", 0, start) + 1)
            losses.add_name(LEFT_OUT, "what robosim does not read is not written", word.decode(), source)
    for finding in robot.warnings:
        if finding.code == NOT_SIMULATED.code:
            source = Source(finding.file, finding.line)
            losses.add_name(LEFT_OUT, "what robosim does not simulate is not written", finding.message, source)
