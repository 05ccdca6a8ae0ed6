"""Finding the files and ROS packages that a description refers to, with no ROS."""

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

_IN_PACKAGE = re.compile(
    r"(?:file://)?(?:(?:package|model)://+([^/]+)|\$\(\s*find\S*\s+([^)\s]+)\s*\))/*(.*)", re.DOTALL
)
_PACKAGE_NAME = re.compile(rb"<name>\s*([^<\s]+)\s*</name>")
_SEARCH_PATHS = ("ROS_PACKAGE_PATH", "GZ_SIM_RESOURCE_PATH", "IGN_GAZEBO_RESOURCE_PATH", "GAZEBO_MODEL_PATH")
_INSTALL_PREFIXES = ("AMENT_PREFIX_PATH", "COLCON_PREFIX_PATH", "CMAKE_PREFIX_PATH")
_LEVELS_UP = 6  # How far above the file a search by likeness goes.
_MOST_FOLDERS = 2_000  # How many folders one search for a package.xml opens.


@dataclass(frozen=True, slots=True)
class Locator:
    """Resolves references made by a file in `folder` (absolute). `packages` are those that the user named."""

    folder: Path
    packages: Mapping[str, Path] = field(default_factory=dict)
    _manifests: dict[Path, dict[str, Path]] = field(default_factory=dict, compare=False, repr=False)

    def find(self, reference: str) -> Path | None:
        """Return the file that a reference means. Letter case only counts where it tells two files apart."""
        for candidate in self.candidates(reference):
            if found := existing(candidate):
                return found
        return None

    def candidates(self, reference: str) -> Iterator[Path]:
        """Yield the places that a reference may mean, the likeliest first."""
        reference = reference.strip().replace("\\", "/")
        for spelling in dict.fromkeys((reference, unquote(reference))):
            if match := _IN_PACKAGE.fullmatch(spelling):
                package, rest = match[1] or match[2], match[3]
                yield from (folder / rest for folder in self._package_folders(package))
                if package not in self.packages:  # The user's word is final.
                    yield from self._nearby(f"{package}/{rest}")
            else:
                path = re.sub(r"^file:(//localhost(?=/)|//)?(/(?=\w:))?", "", spelling)
                yield self.folder / path
                yield from self._nearby(path)

    def package(self, name: str) -> Path | None:
        """Return the folder of a ROS package."""
        return next((folder for folder in self._package_folders(name) if os.path.isdir(folder)), None)

    def _ancestors(self) -> list[Path]:
        return [self.folder, *self.folder.parents]

    def _package_folders(self, name: str) -> Iterator[Path]:
        if name in self.packages:
            yield self.packages[name]
            return
        enclosing = [folder for folder in self._ancestors() if os.path.isfile(folder / "package.xml")]
        yield from (folder for folder in enclosing if _package_name(folder) == name)
        for folder in enclosing[:1]:
            yield from self._declared_below(folder.parent, name, depth=1)
        for folder in _folders_in(_SEARCH_PATHS):
            yield folder / name
            yield from self._declared_below(folder, name, depth=5)
        for folder in _folders_in(_INSTALL_PREFIXES):
            yield from (folder / "share" / name, folder / name / "share" / name)
        yield from (folder for folder in self._ancestors() if folder.name == name)
        near = self._ancestors()[:_LEVELS_UP]
        yield from (folder / name for folder in near if os.path.isdir(folder / name))
        for folder in near:
            if folder.name == "src":  # A workspace keeps its packages anywhere below this.
                yield from self._declared_below(folder, name, depth=5)

    def _declared_below(self, top: Path, name: str, depth: int) -> Iterator[Path]:
        key = top / str(depth)
        if key not in self._manifests:
            self._manifests[key] = _packages_below(top, depth)
        if name in self._manifests[key]:
            yield self._manifests[key][name]

    def _nearby(self, path: str) -> Iterator[Path]:
        """Yield ever shorter endings of a path, under the folders around the file."""
        parts = [part for part in path.split("/") if part not in ("", ".", "..")][-32:]
        ancestors = self._ancestors()[:_LEVELS_UP]
        for start in range(len(parts) - 1):
            yield from (folder.joinpath(*parts[start:]) for folder in ancestors)
        # A bare file name is weak evidence, so it only counts close by.
        for folder in ancestors[:2] if parts else ():
            yield from (folder / parts[-1], folder / "meshes" / parts[-1], folder / "assets" / parts[-1])


def _folders_in(variables: tuple[str, ...]) -> list[Path]:
    return [Path(entry) for name in variables for entry in os.environ.get(name, "").split(os.pathsep) if entry]


def _package_name(folder: Path) -> str | None:
    manifest = folder / "package.xml"
    try:
        match = _PACKAGE_NAME.search(manifest.read_bytes()) if manifest.is_file() else None
    except OSError:
        return None
    return match[1].decode(errors="replace") if match else None


def _packages_below(top: Path, depth: int) -> dict[str, Path]:
    packages: dict[str, Path] = {}
    queue = [(top, 0)]
    for folder, level in queue:
        if name := _package_name(folder):
            packages.setdefault(name, folder)
        elif level < depth:
            inside = (folder / entry for entry in _entries(folder) if not entry.startswith("."))
            queue += [(path, level + 1) for path in inside if os.path.isdir(path)][: _MOST_FOLDERS - len(queue)]
    return packages


def _entries(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []


def existing(path: str | Path) -> Path | None:
    """Return the file at `path`, or one whose path differs only in letter case or in how accents are stored."""
    path = Path(path)
    if os.path.isfile(path):
        return path
    found = next((folder for folder in path.parents if os.path.isdir(folder)), path)
    for part in path.parts[len(found.parts) :]:
        entry = part if part == ".." else next((e for e in _entries(found) if _folded(e) == _folded(part)), None)
        if entry is None:
            return None
        found /= entry
    return found if os.path.isfile(found) else None


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
