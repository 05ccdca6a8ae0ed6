"""Which files belong to a robot. A description may name any file, and no other may reach what is printed or written."""

import os
import sysconfig
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

ASSET_FOLDERS = frozenset(("meshes", "textures", "materials", "assets"))
DESCRIPTION_FOLDERS = frozenset(
    ("urdf", "urdfs", "xacro", "srdf", "mjcf", "xml", "xmls", "sdf", "usd", "description", "robots", "models", "worlds")
)
HOW_TO_TRUST = "if it belongs to the robot, name its folder with --package NAME=DIR, or packages in Python"

_MANIFESTS = ("package.xml", "model.config")
_LEVELS_TO_ASSETS = 2


@dataclass(frozen=True, slots=True)
class Trust:
    """The real `paths` of the robot's folders, and of what the user named.

    What is read `for_report` may be published unseen, as in CI, so it gets less of the environment. It is never
    simulated, so xacro may leave out what absent packages supply.
    """

    paths: tuple[Path, ...] = ()
    for_report: bool = False

    def with_paths(self, paths: Iterable[object]) -> "Trust":
        """Add those of these values that name a file or folder. An argument of "/" is a namespace."""
        found = (os.path.expanduser(str(path)) for path in paths)
        real = (Path(os.path.realpath(path)) for path in found if os.path.exists(path))
        return replace(self, paths=tuple(dict.fromkeys([*self.paths, *(path for path in real if path.name)])))

    def with_descriptions(self, files: Iterable[str | None]) -> "Trust":
        """Add the folders of these descriptions, and of those that they are links to. None is the working folder."""
        places = (find(file or "text") for file in files for find in (os.path.abspath, os.path.realpath))
        folders = {Path(place).parent for place in places}
        above = {folder.parent for folder in folders if folder.name.lower() in DESCRIPTION_FOLDERS}
        return self.with_paths(sorted(folders | (above - {Path(os.path.expanduser("~"))})))

    def covers(self, file: str, packages: Iterable[str] = ()) -> bool:
        """Return whether a file belongs to the robot. Of the further `packages`, only the assets do.

        Links are followed. What is hidden, such as `.git` or `.env`, belongs to no robot.
        """
        real = Path(os.path.realpath(file))

        def lies_in(folder: Path) -> bool:
            depth = len(folder.parts)
            return real.parts[:depth] == folder.parts and not any(part[0] == "." for part in real.parts[depth:])

        if any(map(lies_in, self.paths)) or lies_in(_installed_packages()):
            return True
        near = {parent for path in self.paths for parent in path.parents[:_LEVELS_TO_ASSETS]}
        near.update(Path(os.path.realpath(folder)) for folder in packages)
        return any(
            (folder.name.lower() in ASSET_FOLDERS and folder.parent in near)
            or any(os.path.isfile(os.path.join(folder, name)) for name in _MANIFESTS)
            for folder in filter(lies_in, real.parents)
        )


@cache
def _installed_packages() -> Path:
    return Path(os.path.realpath(sysconfig.get_path("purelib")))


def trust_in(
    packages: Mapping[str, object] | None, xacro_args: Mapping[str, object] | None, for_report: bool = False
) -> Trust:
    """Return the trust in the packages that the user named, and in the arguments that are paths."""
    return Trust((), for_report).with_paths([*(packages or {}).values(), *(xacro_args or {}).values()])
