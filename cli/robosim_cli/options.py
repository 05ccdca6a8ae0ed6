"""The arguments that say which robot to load, and how."""

import sys
from typing import Annotated

import typer

import robosim
from robosim.diagnostics import mark_reported
from robosim_cli.terminal import UsageProblem

File = Annotated[
    str, typer.Argument(metavar="FILE", help="A URDF, xacro, MJCF, SDFormat or USD file, or a bundled robot's name.")
]
Packages = Annotated[
    list[str] | None, typer.Option("--package", metavar="NAME=DIR", help="Where a ROS package lies. May be repeated.")
]
XacroArgs = Annotated[
    list[str] | None, typer.Option("--arg", metavar="NAME:=VALUE", help="A xacro argument. May be repeated.")
]
Floating = Annotated[
    bool | None, typer.Option("--floating/--fixed", help="Free or fix the base. Default: as the file says.")
]
FillInertia = Annotated[bool, typer.Option("--fill-inertia", help="Estimate missing inertia from the shapes.")]
Concave = Annotated[bool, typer.Option("--concave", help="Let collision meshes keep their hollows.")]
SoftContacts = Annotated[bool, typer.Option("--soft-contacts", help="Use the contact stiffness that the file states.")]
SrdfFile = Annotated[
    str | None,
    typer.Option("--srdf", metavar="FILE", help="Take disabled pairs, named poses and passive joints from it."),
]


def pairs(option: str, words: list[str] | None, sign: str = "=") -> dict[str, str]:
    """Return the NAME=VALUE words of a repeated option."""
    found = {}
    for word in words or ():
        name, separator, value = word.partition(sign)
        if not name or not separator:
            raise UsageProblem(f"{option} takes NAME{sign}VALUE, not {word!r}")
        found[name] = value
    return found


def base_of(floating: bool | None) -> str | None:
    """Return `load`'s `base` for the --floating and --fixed flags."""
    return None if floating is None else "floating" if floating else "fixed"


def open_robot(
    file: str,
    packages: list[str] | None = None,
    xacro_args: list[str] | None = None,
    floating: bool | None = None,
    fill_inertia: bool = False,
    soft_contacts: bool = False,
    srdf: str | None = None,
    concave: bool = False,
) -> robosim.Robot:
    """Load a robot as the options say, and show its warnings on standard error."""
    robot = robosim.load(
        file,
        base=base_of(floating),
        packages=pairs("--package", packages),
        xacro_args=pairs("--arg", xacro_args, ":="),
        fill_inertia=fill_inertia,
        soft_contacts=soft_contacts,
        srdf=srdf,
    )
    for finding in robot.warnings:
        print(finding, file=sys.stderr)
    mark_reported(robot.warnings)
    return robot.with_concave_shapes() if concave else robot
