"""The arguments that say which robot to load and how, and the groups in which commands share flags."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from inspect import Signature, signature
from typing import Annotated, Any

import typer

import robosim
from robosim.diagnostics import mark_reported
from robosim_cli.terminal import UsageProblem

File = Annotated[
    str, typer.Argument(metavar="FILE", help="A URDF, xacro, MJCF, SDFormat or USD file, or a bundled robot's name.")
]


def flag(name: str, help: str) -> Any:
    """Return an option that is only switched on."""
    return typer.Option(name, help=help)


def pairs(option: str, words: list[str] | None, sign: str = "=") -> dict[str, str]:
    """Return the NAME=VALUE words of a repeated option."""
    found = {}
    for word in words or ():
        name, separator, value = word.partition(sign)
        if not name or not separator:
            raise UsageProblem(f"{option} takes NAME{sign}VALUE, not {word!r}")
        found[name] = value
    return found


@dataclass(frozen=True)
class Reading:
    """The flags of every command that reads a robot."""

    package: Annotated[
        list[str] | None, typer.Option(metavar="NAME=DIR", help="Where a ROS package lies. May be repeated.")
    ] = None
    arg: Annotated[list[str] | None, typer.Option(metavar="NAME:=VALUE", help="A xacro argument. May be repeated.")] = (
        None
    )
    floating: Annotated[
        bool | None, typer.Option("--floating/--fixed", help="Free or fix the base. Default: as the file says.")
    ] = None
    fill_inertia: Annotated[bool, flag("--fill-inertia", "Estimate missing inertia from the shapes.")] = False

    def keywords(self) -> dict[str, Any]:
        """Return them as `load` and `validate` take them."""
        return {
            "base": None if self.floating is None else "floating" if self.floating else "fixed",
            "packages": pairs("--package", self.package),
            "xacro_args": pairs("--arg", self.arg, ":="),
            "fill_inertia": self.fill_inertia,
        }


@dataclass(frozen=True)
class Loading(Reading):
    """The flags of every command that loads a robot."""

    soft_contacts: Annotated[bool, flag("--soft-contacts", "Use the contact stiffness that the file states.")] = False
    concave: Annotated[bool, flag("--concave", "Let collision meshes keep their concavities.")] = False
    srdf: Annotated[
        str | None, typer.Option(metavar="FILE", help="Take disabled pairs, named poses and passive joints from it.")
    ] = None

    def load(self, file: str) -> robosim.Robot:
        robot = robosim.load(file, **self.keywords(), soft_contacts=self.soft_contacts, srdf=self.srdf)
        return robot.with_concave_shapes() if self.concave else robot

    def open(self, file: str) -> robosim.Robot:
        """Load a robot, and show its warnings on standard error."""
        robot = self.load(file)
        for finding in robot.warnings:
            print(finding, file=sys.stderr)
        mark_reported(robot.warnings)
        return robot


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Return the command for Typer: each parameter that is a dataclass, such as `Loading`, becomes its fields."""
    own = signature(command).parameters
    groups = {
        name: kind for name, one in own.items() if isinstance(kind := one.annotation, type) and is_dataclass(kind)
    }
    flat = [p for name in own for p in (signature(groups[name]).parameters.values() if name in groups else [own[name]])]

    def call(**values: Any) -> None:
        made = {name: kind(*(values.pop(field.name) for field in fields(kind))) for name, kind in groups.items()}
        command(**made, **values)

    call.__doc__, call.__annotations__ = command.__doc__, {one.name: one.annotation for one in flat}
    call.__signature__ = Signature([one.replace(kind=one.KEYWORD_ONLY) for one in flat])  # type: ignore[attr-defined]
    return call
