"""`robosim load`."""

import json
from typing import Annotated

import typer

from robosim_cli.options import File, Loading


def command(
    file: File,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole record as JSON.")] = False,
    *,
    loading: Loading,
) -> None:
    """Show a robot's tree, joints, limits and cycles.

    \b
    Examples:
      robosim load arm
      robosim load ur.urdf.xacro --arg ur_type:=ur5e --json
    """
    robot = loading.open(file)
    if as_json:
        from robosim_cli.robot_record import record_of

        print(json.dumps(record_of(robot), allow_nan=False))
    else:
        from robosim_cli.robot_overview import print_overview

        print_overview(robot)
