"""`robosim view`: show a robot in the browser."""

import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import robosim
from robosim_cli.options import File, FillInertia, Floating, Packages, XacroArgs, base_of, open_robot, pairs
from robosim_cli.stepping.options import ConstraintModel


def command(
    file: File,
    replay: Annotated[
        Path | None, typer.Option(metavar="RUN.npz", help="Scrub through a run that `robosim step --out` wrote.")
    ] = None,
    ground: Annotated[
        bool | None, typer.Option("--ground/--no-ground", help="Simulate a floor. Default: under a floating robot.")
    ] = None,
    constraint_model: ConstraintModel = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The first port to try; 0 takes any.")] = 8080,
    host: Annotated[
        str, typer.Option(help="The address to serve on. Whoever reaches it sees the robot.")
    ] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    package: Packages = None,
    arg: XacroArgs = None,
    floating: Floating = None,
    fill_inertia: FillInertia = False,
) -> None:
    """Show a robot in the browser, with sliders, findings and its simulation. Saving the file reloads it.

    \b
    Examples:
      robosim view arm
      robosim view go2.urdf --floating
      robosim view arm --replay run.npz
    """
    import webbrowser

    from robosim.pictures.recording import check_fit
    from robosim.view.live.inspector import Inspector
    from robosim.view.live.server import start_server, stop_server, url_of

    recording = None if replay is None else robosim.Trajectory.load(replay)
    try:
        robot = open_robot(file, package, arg, floating, fill_inertia)
        if recording is not None:
            check_fit(robot, recording)
    except robosim.DescriptionError as error:
        if not Path(file).is_file():
            raise
        print(error, file=sys.stderr)  # The page shows it too, and the robot once the file is mended.
    options = {
        "base": base_of(floating),
        "packages": pairs("--package", package),
        "xacro_args": pairs("--arg", arg, ":="),
        "fill_inertia": fill_inertia,
    }
    server = start_server(host, port)
    try:
        with suppress(KeyboardInterrupt):
            inspector = Inspector(server, file, options, recording, ground, constraint_model and constraint_model.value)
            print(f"Showing the robot at {url_of(server)} (Ctrl-C stops)", flush=True)
            if browser:
                # A text browser would block until it is closed.
                threading.Thread(target=webbrowser.open, args=(url_of(server),), daemon=True).start()
            inspector.run(threading.Event())
    finally:
        stop_server(server)
