"""The folder of meshes and textures beside a written description."""

import hashlib
import re
from pathlib import Path

from robosim.files import replacing


class Assets:
    """Files that are gathered first and written last, so that a robot may be saved over its own source.

    A folder that `is_shared` may go to others, so it takes only what belongs to the robot.
    """

    def __init__(self, folder: Path, is_shared: bool) -> None:
        self._folder, self.is_shared = folder, is_shared
        self._contents: dict[str, bytes] = {}
        self._names: dict[str, str] = {}

    def add(self, wish: str, content: bytes) -> str:
        """Return the file's name in the folder. No other file is overwritten: another description may use it."""
        stem, _, suffix = re.sub(r"[^\w.+-]", "_", wish, flags=re.ASCII).rpartition(".")
        name = f"{stem[-100:]}.{suffix.lower()}"
        if not self._may_hold(name, content):
            name = f"{stem[-100:]}_{hashlib.sha256(content).hexdigest()[:10]}.{suffix.lower()}"
        name = self._names.setdefault(name.lower(), name)  # Some file systems ignore case.
        self._contents[name] = content
        return name

    def reference(self, name: str) -> str:
        """Return the path of one of these files, from the description."""
        return f"{self._folder.name}/{name}"

    def write(self) -> None:
        """Write the files, if there are any."""
        for name, content in self._contents.items():
            self._folder.mkdir(exist_ok=True)
            with replacing(self._folder / name) as stream:
                stream.write(content)

    def _may_hold(self, name: str, content: bytes) -> bool:
        if name.lower() in self._names:
            return self._contents[self._names[name.lower()]] == content
        path = self._folder / name
        return not path.exists() or (path.is_file() and path.read_bytes() == content)
