"""What usd-core does not tell of a text layer: how many prims it has, how deep it nests, and where each stands."""

import re

import numpy as np

from robosim.description import codes
from robosim.diagnostics import Source
from robosim.formats import input_limits

_QUOTED = rb'"""(?:.*?)"""|"(?:\\.|[^"\\\n])*+"|' + rb"'(?:\\.|[^'\\\n])*+'|@[^@\n]*+@|#[^\n]*+"
_NOT_STRUCTURE = re.compile(_QUOTED, re.DOTALL)
_TOKENS = re.compile(rb'\b(?:def|over|class)[ \t]+(?:[\w:.]++[ \t]+)?"([^"\n]*+)"|' + _QUOTED + rb"|[{}]", re.DOTALL)
_SPECIFIER = re.compile(rb"(?<![\w:.])(?:def|over|class)\s")
_STEPS = np.zeros(256, dtype=np.int8)
_STEPS[list(b"({[")], _STEPS[list(b")}]")] = 1, -1


def count_prims(data: bytes, file: str | None) -> int:
    """Return how many prims a text writes out. Refuses one that would overflow the stack of usd-core's parser."""
    structure = _NOT_STRUCTURE.sub(b"", data)
    steps = _STEPS[np.frombuffer(structure, dtype=np.uint8)]
    if np.cumsum(steps[steps != 0], dtype=np.int32).max(initial=0) > input_limits.NESTING:
        message = f"prims or values are nested more than {input_limits.NESTING:,} deep"
        raise codes.TOO_LARGE.error(Source(file, 1), message, "put the bodies of a long chain side by side")
    return len(_SPECIFIER.findall(structure))


def prim_lines(data: bytes) -> dict[str, int]:
    """Return the first line of each prim, by its path without variant selections."""
    lines: dict[str, int] = {}
    open_paths, opening, line, position = [""], "", 1, 0
    for match in _TOKENS.finditer(data):
        if match[1] is not None:
            line, position = line + data.count(b"\n", position, match.start()), match.start()
            opening = f"{open_paths[-1]}/{match[1].decode(errors='replace')}"
            lines.setdefault(opening, line)
        elif match[0] == b"{":
            # A dictionary in a prim's metadata opens after an equals sign, and before the prim's own brace.
            is_value = data[max(match.start() - 40, 0) : match.start()].rstrip().endswith(b"=")
            open_paths.append(opening if opening and not is_value else open_paths[-1])
            opening = opening if is_value else ""
        elif match[0] == b"}" and len(open_paths) > 1:
            open_paths.pop()
    return lines
