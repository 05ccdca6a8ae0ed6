"""The Typer application, and the one place where failures become messages and exit statuses."""

import io
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

import robosim
from robosim_cli import commands
from robosim_cli.terminal import UNUSABLE, UsageProblem, complain

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _module in pkgutil.iter_modules(commands.__path__):
    app.command(_module.name)(import_module(f"{commands.__name__}.{_module.name}").command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"robosim {robosim.__version__}")
        raise typer.Exit


@app.callback()
def _robosim(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Open, check and simulate URDF, xacro and MJCF robots.

    \b
    Examples:
      robosim step arm
      robosim validate my_robot.urdf
    """


def main() -> None:
    """Run the command line."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A name must not crash a terminal that lacks its letters.
    try:
        app(prog_name="robosim")
    except robosim.DescriptionError as error:
        print(error, file=sys.stderr)
        sys.exit(UNUSABLE)
    except (robosim.RobosimError, UsageProblem) as error:
        complain(str(error))
        sys.exit(UNUSABLE)
    except OSError as error:
        complain(f"{os.fsdecode(error.filename)}: {error.strerror}" if error.filename else str(error))
        sys.exit(UNUSABLE)
