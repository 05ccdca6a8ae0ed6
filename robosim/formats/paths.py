"""Finding the files and ROS packages that a description refers to, with no ROS."""

import os
import re
from collections.abc import Iterator, Mapping
from os.path import basename, dirname, isdir, isfile, join
from pathlib import Path
from urllib.parse import unquote

from robosim.files import StrPath
from robosim.formats.listings import Listings

_IN_PACKAGE = re.compile(
    r"(?:file://)?(?:(?:package|model)://+([^/]+)|\$\(\s*find\S*\s+([^)\s]+)\s*\))/*(.*)", re.DOTALL
)
_STRICT_URI = re.compile(r"(?:package|model)://([^/]+)/+(.*)", re.DOTALL)
_HAS_ROOT = re.compile(r"\s*(\w+:|[/\\$])")
_FILE_SCHEME = re.compile(r"^file:(//localhost(?=/)|//)?(/(?=\w:))?")
_PACKAGE_NAME = re.compile(rb"<name>\s*([^<\s]+)\s*</name>")
_SEARCH_PATHS = ("ROS_PACKAGE_PATH", "GZ_SIM_RESOURCE_PATH", "IGN_GAZEBO_RESOURCE_PATH", "GAZEBO_MODEL_PATH")
_INSTALL_PREFIXES = ("AMENT_PREFIX_PATH", "COLCON_PREFIX_PATH", "CMAKE_PREFIX_PATH")
_LEVELS_UP = 6  # How far above the file a search by likeness goes.
_WORKSPACE_DEPTH = 5
_MOST_FOLDERS = 2_000  # How many folders one search for a package.xml opens.
_LONGEST_PATH = 4_096


def split_package(reference: str) -> tuple[str, str] | None:
    """Return the package that a reference names, and the path inside it."""
    match = _IN_PACKAGE.fullmatch(reference.strip().replace("\\", "/"))
    return (match[1] or match[2], match[3]) if match else None


def seen_from(folder: StrPath, file: StrPath) -> str:
    """Return a file's path from a folder, with forward slashes. One on another drive keeps its whole path."""
    try:
        return os.path.relpath(file, folder).replace(os.sep, "/")
    except ValueError:
        return os.path.abspath(file).replace(os.sep, "/")


class Locator:
    """Resolves the references of a file in `folder`. `packages` are the folders that the user named.

    `mesh_folder` is one more place to look, relative to `folder`.
    """

    def __init__(self, folder: str, packages: Mapping[str, str] | None = None, mesh_folder: str = "meshes") -> None:
        self.mesh_folder = mesh_folder
        self.folder = os.path.abspath(folder)
        self.packages = {name: os.path.abspath(path) for name, path in (packages or {}).items()}
        self._ancestors = [self.folder]
        while dirname(self._ancestors[-1]) != self._ancestors[-1]:
            self._ancestors.append(dirname(self._ancestors[-1]))
        self._listings = Listings()
        self._package_folders: dict[str, list[str]] = {}

    def __reduce__(self) -> tuple[type, tuple[str, dict[str, str], str]]:
        return Locator, (self.folder, self.packages, self.mesh_folder)

    def find(self, reference: str) -> str | None:
        """Return the file that a reference means. Letter case only counts where it tells two files apart."""
        return next(self.matches(reference), None)

    def matches(self, reference: str) -> Iterator[str]:
        """Yield every file that a reference may mean, the likeliest first."""
        return filter(None, map(self._listings.file, self.candidates(reference)))

    def candidates(self, reference: str) -> Iterator[str]:
        """Yield the places that a reference may mean, the likeliest first."""
        reference = reference.strip().replace("\\", "/")[:_LONGEST_PATH]
        for spelling in dict.fromkeys((reference, unquote(reference))):
            if split := split_package(spelling):
                package, rest = split
                yield from (join(folder, rest) for folder in self.package_folders(package))
                if package not in self.packages:  # The user's word is final.
                    yield from self._nearby(f"{package}/{rest}")
            else:
                path = _FILE_SCHEME.sub("", spelling)
                yield join(self.folder, path)
                yield from self._nearby(path)

    def needs_guess(self, reference: str, file: str) -> bool:
        """Return whether a tool that takes the reference at its word would miss the file that `find` gave."""
        if match := _STRICT_URI.fullmatch(reference):
            places = [join(f, match[2]) for f in self.package_folders(match[1]) if self._is_package(f, match[1])]
        else:
            places = [join(self.folder, _FILE_SCHEME.sub("", reference))]
        return os.path.normpath(file) not in map(os.path.normpath, places) or not self._has_its_case(file)

    def reference_to(self, file: str, like: str, may_name_package: bool) -> str | None:
        """Return the reference that needs no guess, in the manner of `like`; None if it takes an unknown package."""
        file = self._as_listed(file)
        split, owner = split_package(like), enclosing_package(dirname(file))
        for folder in self.package_folders(split[0]) if split else ():
            if split and Path(file).is_relative_to(folder) and self._is_package(folder, split[0]):
                return f"package://{split[0]}/{seen_from(folder, file)}"
        if owner and _HAS_ROOT.match(like) and may_name_package:
            return f"package://{owner[0]}/{seen_from(owner[1], file)}"
        return None if split else seen_from(self.folder, file)

    def _is_package(self, folder: str, name: str) -> bool:
        """A folder's name counts unless its manifest gives another; once it is installed, only its name does."""
        return name in self.packages or basename(dirname(folder)) == "share" or _package_name(folder) in (None, name)

    def _has_its_case(self, file: str) -> bool:
        """Windows and macOS open a file under any letter case, and Linux then does not."""
        return self._as_listed(file) == os.path.normpath(file)

    def _as_listed(self, file: str) -> str:
        path = Path(os.path.normpath(file))
        shared = next((folder for folder in self._ancestors if path.is_relative_to(folder)), path.anchor)
        listed = shared
        for part in path.relative_to(shared).parts:
            names = os.listdir(listed) if os.access(listed, os.R_OK) else [part]
            alike = (name for name in names if name.casefold() == part.casefold())
            listed = join(listed, part if part in names else next(alike, part))
        return listed

    def package_folders(self, name: str) -> list[str]:
        """Return the folders that may be a ROS package, the likeliest first."""
        if name in self.packages:
            return [self.packages[name]]
        if name not in self._package_folders:
            self._package_folders[name] = list(dict.fromkeys(filter(isdir, self._search(name))))
        return self._package_folders[name]

    def _search(self, name: str) -> Iterator[str]:
        enclosing = [folder for folder in self._ancestors if isfile(join(folder, "package.xml"))]
        yield from (folder for folder in enclosing if _package_name(folder) == name)
        for folder in enclosing[:1]:
            yield from self._declared_below(dirname(folder), name, depth=1)
        for folder in _folders_in(_SEARCH_PATHS):
            yield join(folder, name)
            yield from self._declared_below(folder, name, _WORKSPACE_DEPTH)
        for folder in _folders_in(_INSTALL_PREFIXES):
            yield from (join(folder, "share", name), join(folder, name, "share", name))
        yield from (folder for folder in self._ancestors if basename(folder) == name)
        yield from (join(folder, name) for folder in self._ancestors[:_LEVELS_UP])
        for folder in self._ancestors[:_LEVELS_UP]:
            if basename(folder) == "src":  # A workspace keeps its packages anywhere below this.
                yield from self._declared_below(folder, name, _WORKSPACE_DEPTH)

    def _declared_below(self, top: str, name: str, depth: int) -> Iterator[str]:
        queue = [(top, 0)]
        for folder, level in queue:
            declared = _package_name(folder)
            if declared == name:
                yield folder
            elif declared is None and level < depth:
                inside = (join(folder, entry) for entry in self._listings.entries(folder).values() if entry[0] != ".")
                queue += [(path, level + 1) for path in inside if isdir(path)][: _MOST_FOLDERS - len(queue)]

    def _nearby(self, path: str) -> Iterator[str]:
        """Yield ever shorter endings of a path, under the folders around the file."""
        parts = [part for part in path.split("/") if part not in ("", ".", "..")][-32:]
        for start in range(len(parts) - 1):
            ending = "/".join(parts[start:])
            yield from (join(folder, ending) for folder in self._ancestors[:_LEVELS_UP])
        if parts:
            yield join(self.folder, self.mesh_folder, *parts)
            yield join(self.folder, self.mesh_folder, parts[-1])
        # A bare file name is weak evidence, so it only counts close by.
        for folder in self._ancestors[:2] if parts else ():
            yield from (join(folder, subfolder, parts[-1]) for subfolder in ("", "meshes", "assets"))


def enclosing_package(folder: str) -> tuple[str, str] | None:
    """Return the name and the folder of the ROS package that a folder lies in."""
    places = map(str, (Path(folder), *Path(folder).parents))
    return next(((name, place) for place in places if (name := _package_name(place))), None)


def _folders_in(variables: tuple[str, ...]) -> list[str]:
    entries = (entry for name in variables for entry in os.environ.get(name, "").split(os.pathsep))
    return [os.path.abspath(entry) for entry in entries if entry]


def _package_name(folder: str) -> str | None:
    manifest = join(folder, "package.xml")
    if not isfile(manifest) or not os.access(manifest, os.R_OK):
        return None
    with open(manifest, "rb") as stream:
        match = _PACKAGE_NAME.search(stream.read(1 << 16))
    return match[1].decode(errors="replace") if match else None
