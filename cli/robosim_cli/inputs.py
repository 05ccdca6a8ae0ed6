"""The files that a command reads, which it must not write over by accident."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Annotated

import typer

import robosim
from robosim.files import StrPath
from robosim.model.core import description_of
from robosim_cli.terminal import UsageProblem

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Let an output replace a file that this command reads.")]


def protect_inputs(outputs: Iterable[StrPath], robot: robosim.Robot, *others: StrPath | None) -> None:
    """Refuse an output that is, by whatever path or link, one of the robot's files or of these others."""
    for output in filter(os.path.exists, outputs):
        for file in filter(None, (*others, *_files_of(robot))):
            if os.path.exists(file) and os.path.samefile(output, file):
                raise UsageProblem(
                    f"writing {os.fspath(output)!r} would replace the input {os.fspath(file)!r}; "
                    "choose another name, or give --overwrite"
                )


def _files_of(robot: robosim.Robot) -> Iterator[StrPath | None]:
    description = description_of(robot)
    yield from description.files
    for link in (description.world, *description.links):
        for shape in link.visuals + link.collisions:
            yield shape.texture
            with suppress(robosim.DescriptionError):  # A mesh that is missing cannot be lost.
                yield shape.mesh.locate() if shape.mesh else None
