"""`robosim convert`: write a robot as URDF, MJCF or SDFormat."""

import sys
from typing import Annotated

import typer

import robosim
from robosim.diagnostics import printable
from robosim_cli.inputs import Overwrite, protect_inputs
from robosim_cli.options import Loading


def command(
    source: Annotated[str, typer.Argument(metavar="IN", help="A file in any format, or a bundled robot's name.")],
    target: Annotated[
        str, typer.Argument(metavar="OUT", help="The file to write: .urdf, .xml for MJCF, .sdf or .world.")
    ],
    *,
    loading: Loading,
    overwrite: Overwrite = False,
) -> None:
    """Write a robot as URDF, MJCF or SDFormat, with its meshes, and list what the format cannot hold.

    \b
    Examples:
      robosim convert arm arm.xml
      robosim convert four_bar four_bar.sdf
      robosim convert ur.urdf.xacro ur5e.urdf --arg name:=ur --arg ur_type:=ur5e
    """
    robot = loading.open(source)
    if not overwrite:
        protect_inputs([target], robot, loading.srdf)
    for finding in robosim.save(robot, target):
        print(finding, file=sys.stderr)
    print(f"wrote {printable(target)}")
