"""Finding the files and ROS packages that a description refers to, with no ROS."""

import os
import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from os.path import basename, dirname, isdir, isfile, join
from pathlib import Path
from urllib.parse import unquote

from robosim.files import StrPath
from robosim.formats.fuel import fuel_model
from robosim.formats.listings import Listings
from robosim.formats.trust import ASSET_FOLDERS, DESCRIPTION_FOLDERS, Trust

_IN_PACKAGE = re.compile(
    r"(?:file://)?(?:(?:package|model)://+([^/]+)|\$\(\s*find\S*\s+([^)\s]+)\s*\))/*(.*)", re.DOTALL
)
_IN_VARIABLE = re.compile(r"(?:file://)?env://(\w+)(.*)", re.DOTALL)
_STRICT_URI = re.compile(r"(?:package|model)://([^/]+)/+(.*)", re.DOTALL)
_HAS_ROOT = re.compile(r"\s*(\w+:|[/\\$])")
_FILE_SCHEME = re.compile(r"^file:(//localhost(?=/)|//)?(/(?=\w:))?")
_PACKAGE_NAME = re.compile(rb"<name>\s*([^<\s]+)\s*</name>")
_GAZEBO_PATHS = (
    *("GZ_SIM_RESOURCE_PATH", "IGN_GAZEBO_RESOURCE_PATH", "GAZEBO_MODEL_PATH"),
    *("SDF_PATH", "GZ_FILE_PATH", "GAZEBO_RESOURCE_PATH"),
)
_SEARCH_PATHS = ("ROS_PACKAGE_PATH", *_GAZEBO_PATHS)
_DOWNLOADED_MODELS = "~/.gazebo/models"
_INSTALL_PREFIXES = ("AMENT_PREFIX_PATH", "COLCON_PREFIX_PATH", "CMAKE_PREFIX_PATH")
SEARCH_VARIABLES = _SEARCH_PATHS + _INSTALL_PREFIXES
# Any robot may have folders of these names, so they do not tell one from another.
_COMMON_FOLDERS = ASSET_FOLDERS | DESCRIPTION_FOLDERS | {"mesh", "visual", "collision", "stl", "obj", "dae", "config"}
_LEVELS_UP = 6  # How far above the file a search by likeness goes.
_WORKSPACE_DEPTH = 5
_MOST_FOLDERS = 2_000  # How many folders one search for a package.xml opens.
_LONGEST_PATH = 4_096


def split_package(reference: str) -> tuple[str, str] | None:
    """Return the package that a reference names, and the path inside it."""
    match = _IN_PACKAGE.fullmatch(reference.strip().replace("\\", "/"))
    return (match[1] or match[2], match[3]) if match else None


def in_variable(name: str) -> str:
    """Return what stands for the path in an environment variable, so that messages need not show it."""
    return f"env://{name}"


def variable_path(name: str) -> str | None:
    """Return an environment variable if it holds the whole path of something that exists."""
    path = os.environ.get(name, "")
    return path if os.path.isabs(path) and Path(path).name and os.path.exists(path) else None


def seen_from(folder: StrPath, file: StrPath) -> str:
    """Return a file's path from a folder, with forward slashes. One on another drive keeps its whole path."""
    try:
        return os.path.relpath(file, folder).replace(os.sep, "/")
    except ValueError:
        return os.path.abspath(file).replace(os.sep, "/")


class Locator:
    """Resolves the references of a file in `folder`. `packages` are the folders that the user named.

    `mesh_folder` is one more place to look, relative to `folder`. `trust` says which files belong to the robot, and
    `references` are those that the file is known to make. A path in a file that `is_for_gazebo` may also start at one
    of Gazebo's resource paths.
    """

    def __init__(
        self,
        folder: str,
        packages: Mapping[str, str] | None = None,
        mesh_folder: str = "",
        trust: Trust | None = None,
        references: Iterable[str] = (),
        is_for_gazebo: bool = False,
    ) -> None:
        self.mesh_folder, self.is_for_gazebo = mesh_folder, is_for_gazebo
        self.folder = os.path.abspath(folder)
        self.packages = {name: os.path.abspath(path) for name, path in (packages or {}).items()}
        self.trust = trust or Trust().with_descriptions([join(self.folder, "robot")]).with_paths(self.packages.values())
        self._ancestors = [self.folder, *map(str, Path(self.folder).parents)]
        self._homes = self._ancestors[: 2 if basename(self.folder).lower() in _COMMON_FOLDERS else 1]
        self._listings = Listings()
        self._package_folders: dict[str, list[str]] = {}
        self._namesakes: dict[str, dict[str, str]] = defaultdict(dict)
        self._claims: dict[str, Counter[str]] = {}
        for reference in references:
            self.expect(reference)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        references = [reference for namesakes in self._namesakes.values() for reference in namesakes.values()]
        return Locator, (self.folder, self.packages, self.mesh_folder, self.trust, references, self.is_for_gazebo)

    def expect(self, reference: str) -> str:
        """Note that the file makes this reference, and return it. No guess gives two references the same file."""
        spelling = plain_spelling(reference)
        self._namesakes[basename(spelling)][spelling] = reference
        self._claims.pop(basename(spelling), None)
        return reference

    def find(self, reference: str) -> str | None:
        """Return the file that a reference means. Letter case only counts where it tells two files apart."""
        return next(self.matches(reference), None)

    def owns(self, file: str, reference: str) -> bool:
        """Return whether the file that a reference led to belongs to the robot."""
        split = split_package(reference)
        return self.trust.covers(file, self.package_folders(split[0]) if split else ())

    def portable(self, reference: str) -> str:
        """Return a reference without the local folders that `$(find)` or `$(dirname)` has put before it."""
        path = _FILE_SCHEME.sub("", reference)
        if not os.path.isabs(path) or not self.trust.covers(path):
            return reference
        package = enclosing_package(dirname(path))
        return f"package://{package[0]}/{seen_from(package[1], path)}" if package else seen_from(self.folder, path)

    def matches(self, reference: str) -> Iterator[str]:
        """Yield every file that a reference may mean, the likeliest first."""
        yield from self._files(self._stated(reference))
        guessed = self._files(self._guessed(reference))
        yield from (file for file in guessed if self._claims_like(reference)[os.path.realpath(file)] < 2)

    def candidates(self, reference: str) -> Iterator[str]:
        """Yield the places that a reference may mean, the likeliest first."""
        yield from self._stated(reference)
        yield from self._guessed(reference)

    def needs_guess(self, reference: str, file: str) -> bool:
        """Return whether a tool that takes the reference at its word would miss the file that `find` gave."""
        if _IN_VARIABLE.match(reference) or (self.is_for_gazebo and not split_package(reference)):
            places = self._stated(reference)
        elif match := _STRICT_URI.fullmatch(reference):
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
        near = self._homes if name.lower() in _COMMON_FOLDERS else self._ancestors[:_LEVELS_UP]
        yield from (join(folder, name) for folder in near)
        for folder in self._ancestors[:_LEVELS_UP]:
            if basename(folder) == "src":  # A workspace keeps its packages anywhere below this.
                yield from self._declared_below(folder, name, _WORKSPACE_DEPTH)
        yield join(os.path.expanduser(_DOWNLOADED_MODELS), name)

    def _declared_below(self, top: str, name: str, depth: int) -> Iterator[str]:
        queue = [(top, 0)]
        for folder, level in queue:
            declared = _package_name(folder)
            if declared == name:
                yield folder
            elif declared is None and level < depth:
                inside = (join(folder, entry) for entry in self._listings.entries(folder).values() if entry[0] != ".")
                queue += [(path, level + 1) for path in inside if isdir(path)][: _MOST_FOLDERS - len(queue)]

    def _files(self, places: Iterable[str]) -> Iterator[str]:
        return filter(None, map(self._listings.file, places))

    def _claims_like(self, reference: str) -> Counter[str]:
        """Count how many of the references with this one's file name would take each file."""
        name = basename(plain_spelling(reference))
        if name not in self._claims:
            taken = (next(self._files(self.candidates(other)), None) for other in self._namesakes[name].values())
            self._claims[name] = Counter(map(os.path.realpath, filter(None, taken)))
        return self._claims[name]

    def _stated(self, reference: str) -> list[str]:
        places = []
        for spelling in _spellings(reference):
            if split := split_package(spelling):
                places += [join(folder, split[1]) for folder in self.package_folders(split[0])]
            elif match := _IN_VARIABLE.match(spelling):
                places += [start + match[2] for start in filter(None, [variable_path(match[1])])]
            elif model := fuel_model(spelling):
                places += [join(folder, model.path) for folder in filter(None, [model.cached_folder()])]
            else:
                folders = self.folder, *(_folders_in(_GAZEBO_PATHS) if self.is_for_gazebo else ())
                places += [join(folder, _FILE_SCHEME.sub("", spelling)) for folder in folders]
        return places

    def _guessed(self, reference: str) -> Iterator[str]:
        """Yield where a file may lie if its folder was moved or renamed, but no place that may hold another part."""
        for spelling in _spellings(reference):
            package, path = split_package(spelling) or ("", _FILE_SCHEME.sub("", spelling))
            parts = [part for part in f"{package}/{path}".split("/") if part not in ("", ".", "..")][-32:]
            if package in self.packages or not parts or fuel_model(spelling):  # The user's word is final.
                continue
            if self.mesh_folder:
                yield from (join(self.folder, self.mesh_folder, *ending) for ending in (parts, parts[-1:]))
            stated = self._stated(spelling)
            if "/" in path and any(isdir(dirname(place)) for place in stated):
                continue  # The folder is there, so the file is simply missing.
            homes = [] if self._is_foreign(package if path else "", stated) else self._homes
            inside = tuple(join(home, "") for home in homes)
            for start in range(len(parts) - 1):
                places = [join(folder, "/".join(parts[start:])) for folder in self._ancestors[:_LEVELS_UP]]
                is_telling = _names_its_robot(parts[start:-1], is_whole=start == 0)
                yield from (p for p in places if is_telling or p.startswith(inside))
            # A bare name is weak evidence. Beyond the file's own folder, it counts only if nothing better was said.
            yield from (join(home, parts[-1]) for home in homes[:1])
            yield from (join(home, "meshes", *parts) for home in homes)
            if _COMMON_FOLDERS.isdisjoint(part.lower() for part in parts[:-1]):
                yield from (join(home, folder, parts[-1]) for home in homes for folder in ("", "meshes", "assets"))

    @cached_property
    def _own_package(self) -> tuple[str, str] | None:
        return enclosing_package(self.folder)

    def _is_foreign(self, package: str, stated: list[str]) -> bool:
        """Whether a reference is to another package than this file's. Only a manifest shows that an absent one is."""
        own = self._own_package
        if not package or package.lower() in _COMMON_FOLDERS:
            return any(enclosing_package(dirname(os.path.normpath(place))) not in (None, own) for place in stated)
        if folders := self.package_folders(package):
            return set(folders).isdisjoint(self._ancestors)
        return own is not None


def plain_spelling(reference: str) -> str:
    """Return a reference without the differences that lead to no other file: case, slashes and escapes."""
    return unicodedata.normalize("NFD", posixpath.normpath(_spellings(reference)[-1])).casefold()


def _spellings(reference: str) -> list[str]:
    written = reference.strip().replace("\\", "/")[:_LONGEST_PATH]
    return list(dict.fromkeys((written, unquote(written))))


def _names_its_robot(folders: list[str], is_whole: bool) -> bool:
    """Whether the folders in the ending of a path tell it from another robot's, as `gripper/meshes` do."""
    is_common = [folder.lower() in _COMMON_FOLDERS for folder in folders]
    return not all(is_common) if is_whole else not is_common[0] and any(is_common)


def enclosing_package(folder: str) -> tuple[str, str] | None:
    """Return the name and the folder of the ROS package that a folder lies in."""
    places = map(str, (Path(folder), *Path(folder).parents))
    return next(((name, place) for place in places if (name := _package_name(place))), None)


def depends_on(folder: str, name: str) -> bool:
    """Return whether the ROS package that a folder lies in declares that it needs another."""
    own = enclosing_package(folder)
    declaration = rb"<\w*depend\b[^>]*>\s*%b\s*<" % re.escape(name.encode(errors="replace"))
    return own is not None and re.search(declaration, _manifest(own[1])) is not None


def _folders_in(variables: tuple[str, ...]) -> list[str]:
    entries = (entry for name in variables for entry in os.environ.get(name, "").split(os.pathsep))
    return [os.path.abspath(entry) for entry in entries if entry]


def _package_name(folder: str) -> str | None:
    match = _PACKAGE_NAME.search(_manifest(folder))
    return match[1].decode(errors="replace") if match else None


def _manifest(folder: str) -> bytes:
    manifest = join(folder, "package.xml")
    if not isfile(manifest) or not os.access(manifest, os.R_OK):
        return b""
    with open(manifest, "rb") as stream:
        return stream.read(1 << 16)
