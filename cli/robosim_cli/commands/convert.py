"""`robosim convert`: write a robot as URDF, MJCF or SDFormat."""

import sys
from typing import Annotated

import typer

import robosim
from robosim.diagnostics import printable
from robosim_cli.inputs import Overwrite, protect_inputs
from robosim_cli.options import FillInertia, Floating, Packages, SrdfFile, XacroArgs, open_robot


def command(
    source: Annotated[str, typer.Argument(metavar="IN", help="A file in any format, or a bundled robot's name.")],
    target: Annotated[
        str, typer.Argument(metavar="OUT", help="The file to write: .urdf, .xml for MJCF, .sdf or .world.")
    ],
    package: Packages = None,
    arg: XacroArgs = None,
    floating: Floating = None,
    fill_inertia: FillInertia = False,
    srdf: SrdfFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a robot as URDF, MJCF or SDFormat, with its meshes, and list what the format cannot hold.

    \b
    Examples:
      robosim convert arm arm.xml
      robosim convert four_bar four_bar.sdf
      robosim convert ur.urdf.xacro ur5e.urdf --arg name:=ur --arg ur_type:=ur5e
    """
    robot = open_robot(source, package, arg, floating, fill_inertia, srdf=srdf)
    if not overwrite:
        protect_inputs([target], robot, srdf)
    for finding in robosim.save(robot, target):
        print(finding, file=sys.stderr)
    print(f"wrote {printable(target)}")
