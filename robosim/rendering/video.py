"""A recorded run as an MP4 or GIF video, in real time."""

import errno
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robosim.diagnostics import require_extra
from robosim.files import StrPath, replacing
from robosim.rendering.drawing import Drawing
from robosim.rendering.images import Renderer
from robosim.rendering.recording import Recording, check_fit, poses_at
from robosim.robot import Robot

_FRAMES_A_SECOND = 25  # A GIF counts time in hundredths of a second.
_H264 = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -c:v libx264 -pix_fmt yuv420p -crf 15 -f mp4"  # Its sides must be even.

_Images = Iterator[NDArray[np.uint8]]


def write_video(
    robot: Robot, run: Recording, path: StrPath, camera: str | ArrayLike | None, size: tuple[int, int]
) -> None:
    suffix = Path(path).suffix.lower()
    if suffix == ".mp4":
        require_extra("video", "writing .mp4")
    check_fit(robot, run)
    drawing = Drawing(robot, run, is_shared=True)
    renderer = Renderer(drawing, drawing.floor if drawing.parts.floor is None and not drawing.has_terrain else None)
    drawing.warn_of_private_meshes()
    times = np.arange(run.time[0], run.time[-1] + 1e-9, 1 / _FRAMES_A_SECOND)
    frames = np.searchsorted(run.time, times - 1e-9)
    with replacing(path) as stream:
        images = (renderer.render(poses_at(robot, run, frame), camera, size).rgb for frame in frames)
        (_write_mp4 if suffix == ".mp4" else _write_gif)(images, stream)


def _write_gif(images: _Images, stream: BinaryIO) -> None:
    from PIL import Image

    pictures = map(Image.fromarray, images)
    next(pictures).save(stream, "gif", save_all=True, append_images=pictures, duration=1000 / _FRAMES_A_SECOND, loop=0)


def _write_mp4(images: _Images, stream: BinaryIO) -> None:
    """Run ffmpeg ourselves, since imageio's writers never look at how it ended."""
    from imageio_ffmpeg import get_ffmpeg_exe

    first = next(images)
    source = f"-f rawvideo -pix_fmt rgb24 -s {first.shape[1]}x{first.shape[0]} -r {_FRAMES_A_SECOND} -i -"
    command = [get_ffmpeg_exe(), *f"-v error -y {source} {_H264}".split(), f"file:{stream.name}"]
    with tempfile.TemporaryFile() as log:
        with suppress(BrokenPipeError), subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log) as encoder:
            assert encoder.stdin is not None
            encoder.stdin.writelines(image.tobytes() for image in chain([first], images))
        log.seek(0)
        complaint = log.readline().decode(errors="replace").rpartition(": ")[2].strip()
    if encoder.wait() or complaint:  # Older releases exit with 0 when the last write fails.
        raise OSError(errno.EIO, f"The encoder failed: {complaint or f'status {encoder.returncode}'}")
