"""`robosim view`: show a robot in the browser."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import robosim
from robosim_cli.options import File, Loading
from robosim_cli.stepping import options
from robosim_cli.stepping.controllers import load_controller
from robosim_cli.stepping.start import Start
from robosim_cli.terminal import UsageProblem

if TYPE_CHECKING:
    from robosim.view.setup import Setup


def command(
    file: File,
    replay: Annotated[
        Path | None, typer.Option(metavar="RUN.npz", help="Scrub through a run that `robosim step --out` wrote.")
    ] = None,
    target: options.Target = None,
    ctrl: options.Controls = None,
    controller: options.Controller = None,
    control_rate: options.ControlRate = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The first port to try; 0 takes any.")] = 8080,
    host: Annotated[
        str, typer.Option(help="The address to serve on. Whoever reaches it sees the robot.")
    ] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    *,
    starting: options.Starting,
    physics: options.Physics,
    loading: Loading,
) -> None:
    """Show a robot in the browser, with sliders, findings and its simulation. Saving the file reloads it.

    \b
    Examples:
      robosim view arm
      robosim view go2.urdf --floating
      robosim view cell.xml --concave --dt 0.0005 --controller pick.py:control
      robosim view arm --replay run.npz
    """
    import webbrowser

    from robosim.rendering.recording import check_fit
    from robosim.view.live.inspector import Inspector
    from robosim.view.live.server import start_server, stop_server, url_of
    from robosim.view.setup import Setup

    if control_rate is not None and controller is None:
        raise UsageProblem("--control-rate needs a --controller")
    targets, controls = options.named_number("--target", target), options.named_number("--ctrl", ctrl)
    start = Start(starting.keyframe, starting.positions(), False, starting.hold, targets, controls)
    pose, is_held = start.pose if start.positions else None, starting.hold or bool(targets)
    function = None if controller is None else _reporting(load_controller(controller))
    setup = Setup(physics.options(), start.keyframe, pose, is_held, targets, controls, function, control_rate)
    recording = None if replay is None else robosim.Trajectory.load(replay)
    try:
        robot = loading.open(file)
        if recording is not None:
            check_fit(robot, recording)
        _check(robot, setup)
    except robosim.DescriptionError as error:
        if not Path(file).is_file():
            raise
        print(error, file=sys.stderr)  # The page shows it too, and the robot once the file is fixed.
    check = partial(
        robosim.validate, **loading.keywords(), srdf=loading.srdf, long=True, ignore=["GEO006"] * loading.concave
    )
    server = start_server(host, port)
    try:
        with suppress(KeyboardInterrupt):
            inspector = Inspector(server, file, loading.load, check, recording, setup)
            print(f"Showing the robot at {url_of(server)} (Ctrl-C stops)", flush=True)
            if browser:
                # A text browser would block until it is closed.
                threading.Thread(target=webbrowser.open, args=(url_of(server),), daemon=True).start()
            inspector.run(threading.Event())
    finally:
        stop_server(server)


def _check(robot: robosim.Robot, setup: "Setup") -> None:
    """Refuse on the command line what would otherwise fail only on the page."""
    from robosim.model.core import keyframe_named
    from robosim.sim.running import steps_a_period
    from robosim.tables.settings import settings_for

    with options.plain_messages():
        steps_a_period(setup.control_rate, settings_for(robot, **setup.options).dt)
        q = robot.rest_pose if setup.keyframe is None else keyframe_named(robot, setup.keyframe).q
        robot.configuration(setup.targets)
        for name in setup.controls:
            robot.actuator(name)
        if setup.pose:
            setup.pose(robot, q)


def _reporting(controller: Callable[["robosim.Simulation"], None]) -> Callable[["robosim.Simulation"], None]:
    """Let a controller's failure pause the page, and not end it."""

    def call(sim: "robosim.Simulation") -> None:
        try:
            controller(sim)
        except UsageProblem as problem:
            raise robosim.SimulationError(str(problem)) from None

    return call
