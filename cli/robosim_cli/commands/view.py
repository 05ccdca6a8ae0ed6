"""`robosim view`: show a robot in the browser."""

import sys
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import robosim
from robosim_cli.options import File, Loading
from robosim_cli.stepping.options import ConstraintModel


def command(
    file: File,
    replay: Annotated[
        Path | None, typer.Option(metavar="RUN.npz", help="Scrub through a run that `robosim step --out` wrote.")
    ] = None,
    ground: Annotated[
        bool | None, typer.Option("--ground/--no-ground", help="Simulate a floor. Default: under a floating robot.")
    ] = None,
    constraint_model: Annotated[
        ConstraintModel | None, typer.Option(help="Default: the one that the file was tuned for.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The first port to try; 0 takes any.")] = 8080,
    host: Annotated[
        str, typer.Option(help="The address to serve on. Whoever reaches it sees the robot.")
    ] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    *,
    loading: Loading,
) -> None:
    """Show a robot in the browser, with sliders, findings and its simulation. Saving the file reloads it.

    \b
    Examples:
      robosim view arm
      robosim view go2.urdf --floating
      robosim view arm --replay run.npz
    """
    import webbrowser

    from robosim.rendering.recording import check_fit
    from robosim.view.live.inspector import Inspector
    from robosim.view.live.server import start_server, stop_server, url_of

    recording = None if replay is None else robosim.Trajectory.load(replay)
    try:
        robot = loading.open(file)
        if recording is not None:
            check_fit(robot, recording)
    except robosim.DescriptionError as error:
        if not Path(file).is_file():
            raise
        print(error, file=sys.stderr)  # The page shows it too, and the robot once the file is fixed.
    check = partial(robosim.validate, **loading.keywords(), srdf=loading.srdf, long=True)
    server = start_server(host, port)
    try:
        with suppress(KeyboardInterrupt):
            inspector = Inspector(server, file, loading.load, check, recording, ground, constraint_model)
            print(f"Showing the robot at {url_of(server)} (Ctrl-C stops)", flush=True)
            if browser:
                # A text browser would block until it is closed.
                threading.Thread(target=webbrowser.open, args=(url_of(server),), daemon=True).start()
            inspector.run(threading.Event())
    finally:
        stop_server(server)
