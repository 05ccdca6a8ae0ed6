"""A recorded run as an MP4 or GIF film, in real time."""

import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from robosim.diagnostics import require_extra
from robosim.files import StrPath, replacing
from robosim.pictures.drawing import Drawing
from robosim.pictures.recording import Recording, check_fit, poses_at
from robosim.pictures.rendering import Renderer
from robosim.robot import Robot

_FRAMES_A_SECOND = 25  # A GIF counts time in hundredths of a second.


def write_film(
    robot: Robot, run: Recording, path: StrPath, camera: str | ArrayLike | None, size: tuple[int, int]
) -> None:
    suffix = Path(path).suffix.lower()
    require_extra("video", f"writing {suffix}")
    import imageio.v2 as imageio

    check_fit(robot, run)
    drawing = Drawing(robot, run)
    renderer = Renderer(drawing, drawing.floor if drawing.parts.floor is None and not drawing.has_terrain else None)
    times = np.arange(run.time[0], run.time[-1] + 1e-9, 1 / _FRAMES_A_SECOND)
    options: dict[str, object] = {"duration": 1000 / _FRAMES_A_SECOND, "loop": 0}
    if suffix == ".mp4":
        options = {"fps": _FRAMES_A_SECOND, "macro_block_size": 2, "quality": 7}
    with replacing(path) as stream, tempfile.TemporaryDirectory() as folder:
        with imageio.get_writer(film := Path(folder, f"film{suffix}"), **options) as writer:  # type: ignore[arg-type]
            for frame in np.searchsorted(run.time, times - 1e-9):
                writer.append_data(renderer.render(poses_at(robot, run, frame), camera, size).rgb)
        stream.write(film.read_bytes())
