"""Which argument leads to a file that is not there, and which values would lead to one that is."""

import glob
import os
import re
from collections.abc import Mapping

from robosim.formats.trust import Trust

_MOST_CHOICES = 20


def argument_hint(missing: str, arguments: Mapping[str, object], trust: Trust) -> str | None:
    """Return a hint if another value of one argument turns the path `missing` into that of a file."""
    for name, value in arguments.items():
        if choices := _choices(missing, str(value), trust):
            listed = ", ".join(choices[:_MOST_CHOICES]) + " and more" * (len(choices) > _MOST_CHOICES)
            return f"the argument {name} is {value!r}; give --arg {name}:=VALUE with one of {listed}"
    return None


def _choices(missing: str, value: str, trust: Trust) -> list[str]:
    words = list(re.finditer(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", missing))
    if not value or not words or os.sep in value:
        return []
    before, after = missing[: words[-1].start()], missing[words[-1].end() :]
    files = glob.glob(f"{glob.escape(before)}?*{glob.escape(after)}")
    return sorted(file[len(before) : len(file) - len(after)] for file in files if trust.covers(file))
