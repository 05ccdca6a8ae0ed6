"""A user's controller, from a file."""

import runpy
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import robosim
from robosim.diagnostics import nearest
from robosim_cli.terminal import UsageProblem


def load_controller(place: str) -> Callable[["robosim.Simulation"], None]:
    """Run the file in `file.py:function`, and return its function."""
    file, separator, name = place.rpartition(":")
    if not separator or not name.isidentifier():
        raise UsageProblem(f"--controller takes FILE.py:FUNCTION, not {place!r}")
    if not Path(file).is_file():
        raise UsageProblem(f"--controller: there is no file {file!r}")
    sys.path.insert(0, str(Path(file).absolute().parent))  # As for a script, so that it can import its neighbours.
    with _blamed_on(file, "on loading"), redirect_stdout(sys.stderr):
        names = runpy.run_path(file, run_name="robosim_controller")
    if not callable(function := names.get(name)):
        guess = nearest(name, [key for key, value in names.items() if callable(value)])
        raise UsageProblem(f"{file} has no function {name!r}" + (f"; did you mean {guess!r}?" if guess else ""))

    def controller(sim: "robosim.Simulation") -> None:
        try:
            function(sim)
        except Exception:
            with _blamed_on(file, f"at t = {sim.time:.6g} s"):
                raise

    return controller


@contextmanager
def _blamed_on(file: str, when: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        raise UsageProblem(f"{file}{f':{line}' if line else ''}: {when}, {type(error).__name__}: {error}") from None
