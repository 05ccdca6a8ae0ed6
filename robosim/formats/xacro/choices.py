"""Which argument leads to a file that is not there, and which values would lead to one that is."""

import glob
import os
import re
from collections.abc import Mapping, Sequence

from robosim.formats.trust import Trust

_MOST_CHOICES = 20


def working_values(missing: str, arguments: Mapping[str, object], trust: Trust) -> dict[str, list[str]]:
    """Return an argument, if there is one, with the other values that turn the path `missing` into that of a file."""
    found = ({name: values} for name, value in arguments.items() if (values := _choices(missing, str(value), trust)))
    return next(found, {})


def argument_hint(name: str, values: Sequence[str]) -> str:
    """Return how to give an argument one of these values."""
    listed = ", ".join(values[:_MOST_CHOICES]) + " and more" * (len(values) > _MOST_CHOICES)
    return f"give --arg {name}:=VALUE with one of {listed}"


def _choices(missing: str, value: str, trust: Trust) -> list[str]:
    words = list(re.finditer(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", missing))
    if not value or not words or os.sep in value:
        return []
    before, after = missing[: words[-1].start()], missing[words[-1].end() :]
    files = glob.glob(f"{glob.escape(before)}?*{glob.escape(after)}")
    return sorted(file[len(before) : len(file) - len(after)] for file in files if trust.covers(file))
