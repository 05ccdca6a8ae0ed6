"""What the source files hold that a `Robot` does not, and so no written file does."""

import re
from pathlib import Path

from robosim.description.codes import NOT_SIMULATED
from robosim.diagnostics import Source
from robosim.formats.losses import LEFT_OUT, Losses
from robosim.model.core import Model, description_of

# A comment is matched too, so that what it holds is passed over.
_UNREAD = re.compile(
    rb"<!--.*?(?:-->|\Z)"
    rb"|<(transmission|ros2_control|plugin|sensor|calibration|camera|light|custom|statistic|headlight|gui|scene|script"
    rb"|selfCollide|turnGravityOff|dampingFactor|fdir1|minDepth|min_depth|maxVel|max_vel|group|end_effector)[\s>/]"
    rb"|\s(solref\w*|solimp\w*|gap|integrator|solver|cone|impratio|acceleration|jerk|k_position)\s*=",
    re.DOTALL,
)


def list_unread(robot: Model, losses: Losses) -> None:
    """List the tags and attributes that the readers pass over, and whatever they warned is not simulated."""
    for file in (file for file in description_of(robot).files if ".usd" not in Path(file).suffix.lower()):
        try:
            content = Path(file).read_bytes()
        except OSError:
            continue
        first: dict[bytes, int] = {}
        for match in _UNREAD.finditer(content):
            if match.lastindex:
                first.setdefault(match[match.lastindex], match.start(match.lastindex))
        for word, start in first.items():
            source = Source(file, content.count(b"\n", 0, start) + 1)
            losses.add_name(LEFT_OUT, "what robosim does not read is not written", word.decode(), source)
    for finding in robot.warnings:
        if finding.code == NOT_SIMULATED.code:
            source = Source(finding.file, finding.line)
            losses.add_name(LEFT_OUT, "what robosim does not simulate is not written", finding.message, source)
