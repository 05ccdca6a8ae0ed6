"""`robosim load`."""

import json
from typing import Annotated

import typer

from robosim_cli.options import File, FillInertia, Floating, Packages, SrdfFile, XacroArgs, open_robot


def command(
    file: File,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole record as JSON.")] = False,
    floating: Floating = None,
    fill_inertia: FillInertia = False,
    packages: Packages = None,
    xacro_args: XacroArgs = None,
    srdf: SrdfFile = None,
) -> None:
    """Show a robot's tree, joints, limits and cycles.

    \b
    Examples:
      robosim load arm
      robosim load ur.urdf.xacro --arg ur_type:=ur5e --json
    """
    robot = open_robot(file, packages, xacro_args, floating, fill_inertia, srdf=srdf)
    if as_json:
        from robosim_cli.robot_record import record_of

        print(json.dumps(record_of(robot), allow_nan=False))
    else:
        from robosim_cli.robot_overview import print_overview

        print_overview(robot)
