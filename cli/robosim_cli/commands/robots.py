"""`robosim robots`: list the bundled robots."""

import re
from importlib.resources import files

from robosim_cli.terminal import print_table


def command() -> None:
    """List the bundled robots. Every command takes their names in place of a file.

    \b
    Examples:
      robosim robots
      robosim step delta
      robosim convert arm my_arm.urdf
    """
    rows = []
    for file in files("robosim_robots").iterdir():
        name, _, suffix = file.name.partition(".")
        if suffix in ("urdf", "xml"):
            summary = re.findall(r"<!-- (.*) -->", file.read_text(encoding="utf-8"))[0]
            rows.append((name, "URDF" if suffix == "urdf" else "MJCF", summary))
    print_table(("name", "format", "what it is"), sorted(rows))
