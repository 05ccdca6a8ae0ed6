"""The files that a run is written to."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import robosim
from robosim.diagnostics import require_extra
from robosim_cli.terminal import UsageProblem, message_of


@dataclass(frozen=True, slots=True)
class Outputs:
    """Making one refuses what would otherwise fail only after the run."""

    runs: Sequence[Path]
    plots: Sequence[Path]
    state: Path | None

    def __post_init__(self) -> None:
        for path in self.runs:
            check_output("--out", path, (".csv", ".npz", ".html", ".mp4", ".gif"))
            if path.suffix.lower() == ".mp4":
                require_extra("video", f"writing {path.suffix}")
        for path in self.plots:
            check_output("--plot", path, (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp"))
        check_output("--save-state", self.state)
        if self.state and os.path.realpath(self.state) in map(os.path.realpath, (*self.runs, *self.plots)):
            raise UsageProblem(f"--save-state needs a file of its own, not {str(self.state)!r}")

    @property
    def paths(self) -> list[Path]:
        return [path for path in (*self.runs, *self.plots, self.state) if path]

    def write(self, sim: "robosim.Simulation", trajectory: "robosim.Trajectory", state: "robosim.State") -> None:
        """The state comes last, and only if no frames were lost: the run can then be repeated from the old one."""
        jobs = [partial(trajectory.save, path, robot=sim.robot) for path in self.runs]
        if self.plots:
            from robosim.view.plot import write_plot

            jobs += [partial(write_plot, sim.robot, trajectory, path) for path in self.plots]
        write_each(jobs, f"; so {self.state} was not written either" if self.state else "")
        if self.state:
            state.save(self.state)


def write_each(jobs: Iterable[Callable[[], object]], consequence: str = "") -> None:
    """Write every file that can be written, and only then report those that could not."""
    failures = []
    for job in jobs:
        try:
            job()
        except (OSError, MemoryError, ValueError, robosim.RobosimError) as error:
            failures.append(message_of(error))
    if failures:
        raise UsageProblem("; ".join(failures) + consequence)


def check_output(option: str, path: Path | None, suffixes: tuple[str, ...] = ()) -> None:
    if path is None:
        return
    name, folder = repr(str(path)), Path(os.path.realpath(path)).parent
    if suffixes and path.suffix.lower() not in suffixes:
        raise UsageProblem(f"{option} writes {', '.join(suffixes)}, not {name}")
    if path.exists() and not path.is_file():
        raise UsageProblem(f"{option}: {name} is {'a folder' if path.is_dir() else 'not a regular file'}")
    if not folder.is_dir():
        raise UsageProblem(f"{option}: {name} is in no existing folder")
    if not os.access(folder, os.W_OK):
        raise UsageProblem(f"{option}: the folder of {name} cannot be written to")
