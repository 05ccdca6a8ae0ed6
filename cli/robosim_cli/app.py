"""The Typer application, and the one place where failures become messages and exit statuses."""

import errno
import io
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

import robosim
from robosim_cli import commands
from robosim_cli.options import with_flag_groups
from robosim_cli.terminal import UNUSABLE, UsageProblem, complain, message_of

# Every file that we write names itself in its errors, so without a name these can only concern the stream.
_OF_STANDARD_OUTPUT = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT, errno.EPIPE)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"robosim {robosim.__version__}")
        raise typer.Exit


def _robosim(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Open, check and simulate URDF, xacro, MJCF, SDFormat and USD robots.

    \b
    Examples:
      robosim step arm
      robosim validate my_robot.urdf
    """


def application(wanted: str | None = None) -> typer.Typer:
    """Return the application. If `wanted` names a command, the others are not even imported."""
    app = typer.Typer(
        callback=_robosim,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [wanted] if wanted in names else names:
        app.command(name)(with_flag_groups(import_module(f"{commands.__name__}.{name}").command))
    return app


def main() -> None:
    """Run the command line."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A name must not crash a terminal that lacks its letters.
    try:
        try:
            application(sys.argv[1] if len(sys.argv) > 1 else None)(prog_name="robosim")
        finally:
            print(end="", flush=True)  # At exit it would be too late to report a failure.
    except robosim.DescriptionError as error:
        print(error, file=sys.stderr)
        sys.exit(UNUSABLE)
    except (robosim.RobosimError, UsageProblem, MemoryError) as error:
        complain(message_of(error))
        sys.exit(UNUSABLE)
    except OSError as error:
        if error.filename is None and error.errno in _OF_STANDARD_OUTPUT:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python would try again at exit.
            error.filename = "standard output"
        complain(message_of(error))
        sys.exit(UNUSABLE)
