"""The validator's configuration: `robosim.toml`, or `[tool.robosim]` in `pyproject.toml`."""

import math
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any

from robosim.description.phrases import suggestion
from robosim.diagnostics import Source
from robosim.formats.paths import seen_from
from robosim.formats.text_files import InputError, read_text
from robosim.validation.examination import checked_payloads
from robosim.validation.selection import codes_of

VERSION = 1
_KEYS = (
    *("version", "select", "ignore", "strict", "exclude", "per-file-ignores", "packages", "args", "payloads"),
    *("matrix", "limits", "srdf", "baseline"),
)
_MOST_VARIANTS = 256
_ARGUMENT = re.compile(r"\$\(arg\s+([^)\s]+)\s*\)")


@dataclass(frozen=True, slots=True)
class Settings:
    """One configuration. Patterns and the folders of packages count from `folder`, where its file lies.

    `matrix` holds the values to try for some xacro arguments. `limits` and `srdf` map patterns of robots to files.
    """

    folder: Path = Path()
    select: frozenset[str] = field(default_factory=lambda: codes_of("ALL"))
    ignore: frozenset[str] = frozenset()
    strict: bool = False
    exclude: tuple[str, ...] = ()
    per_file_ignores: Mapping[str, frozenset[str]] = field(default_factory=dict)
    packages: Mapping[str, str] = field(default_factory=dict)
    args: Mapping[str, str] = field(default_factory=dict)
    payloads: Mapping[str, float] = field(default_factory=dict)
    matrix: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    limits: Mapping[str, str] = field(default_factory=dict)
    srdf: Mapping[str, str] = field(default_factory=dict)
    baseline: str | None = None

    def variants(self) -> list[dict[str, str]]:
        """Return every combination of the matrix's values."""
        return [dict(zip(self.matrix, values, strict=True)) for values in product(*self.matrix.values())]

    def companion(self, files: Mapping[str, str], robot: str, args: Mapping[str, str]) -> str | None:
        """Return the first of `limits` or `srdf` that is for this robot, with each `$(arg NAME)` filled in."""
        path = next((path for pattern, path in files.items() if self._matches(robot, pattern)), None)
        return path and _ARGUMENT.sub(lambda match: args.get(match[1], match[0]), path)

    def excludes(self, file: str) -> bool:
        """Return whether a search of folders leaves this file out."""
        return any(self._matches(file, pattern) for pattern in self.exclude)

    def ignores(self, file: str, code: str) -> bool:
        """Return whether `per-file-ignores` silences a rule in this file."""
        return any(code in codes and self._matches(file, pattern) for pattern, codes in self.per_file_ignores.items())

    def _matches(self, file: str, pattern: str) -> bool:
        """A pattern matches the file or a folder above it: by name alone, or by its path if it has a slash."""
        path = PurePosixPath(seen_from(self.folder, file))
        pattern = pattern.replace("\\", "/").removeprefix("./").rstrip("/")
        places = [str(place) if "/" in pattern else place.name for place in (path, *path.parents[:-1])]
        return any(fnmatchcase(place, form) for place in places for form in (pattern, pattern.replace("**/", "")))


def nearest_settings(folder: Path) -> Settings | None:
    """Return the configuration in this folder, or the nearest one above it."""
    for place in (folder, *folder.parents):
        if (place / "robosim.toml").is_file():
            return read_settings(place / "robosim.toml")
        project = place / "pyproject.toml"
        if project.is_file() and "robosim" in read_text(project) and (table := _table_in(project)) is not None:
            return _settings(project, table)
    return None


def read_settings(path: Path) -> Settings:
    """Return the configuration in a TOML file."""
    table = _table_in(path)
    if table is None:
        raise InputError("there is no [tool.robosim] table", Source(str(path)))
    return _settings(path, table)


def _table_in(path: Path) -> Any:
    text = read_text(path).replace("\xa0", " ")  # As pasted from a web page.
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not TOML: {error}", Source(str(path))) from None
    tools = document.get("tool")
    if isinstance(tools, dict) and "robosim" in tools:
        return tools["robosim"]
    return None if path.name == "pyproject.toml" else document


def _settings(path: Path, table: Any) -> Settings:
    try:
        _check_keys(_expect("the configuration", table, dict, "a table"))
        return Settings(
            folder=path.parent,
            select=codes_of(_texts("select", table.get("select", "ALL"))),
            ignore=codes_of(_texts("ignore", table.get("ignore", []))),
            strict=_expect("strict", table.get("strict", False), bool, "true or false"),
            exclude=_texts("exclude", table.get("exclude", [])),
            per_file_ignores={key: codes_of(_texts(key, value)) for key, value in _section(table, "per-file-ignores")},
            packages={
                name: str(path.parent / os.path.expanduser(_expect(name, folder, str, "a folder in quotes")))
                for name, folder in _section(table, "packages")
            },
            args={name: _xacro_text(name, value) for name, value in _section(table, "args")},
            matrix=_matrix(_section(table, "matrix")),
            limits=_companions(path, table, "limits"),
            srdf=_companions(path, table, "srdf"),
            baseline=_file(path, "baseline", table["baseline"]) if "baseline" in table else None,
            payloads=checked_payloads(
                {link: _expect(link, mass, (int, float), "a mass in kg") for link, mass in _section(table, "payloads")}
            ),
        )
    except InputError as error:
        raise InputError(str(error), Source(str(path))) from None


def _file(configuration: Path, key: str, value: Any) -> str:
    written = _expect(key, value, str, "a file in quotes").replace("\\", "/")
    return str(configuration.parent / os.path.expanduser(written))


def _companions(configuration: Path, table: dict[str, Any], key: str) -> dict[str, str]:
    """One file is for every robot; a table gives each its own."""
    entries = [("*", table[key])] if isinstance(table.get(key), str) else _section(table, key)
    return {pattern: _file(configuration, pattern, file) for pattern, file in entries}


def _matrix(entries: list[tuple[str, Any]]) -> dict[str, tuple[str, ...]]:
    matrix = {}
    for name, values in entries:
        if not _expect(name, values, list, 'a list such as ["ur3e", "ur5e"]'):
            raise InputError(f"{name} takes at least one value")
        matrix[name] = tuple(dict.fromkeys(_xacro_text(name, value) for value in values))
    if (count := math.prod(map(len, matrix.values()))) > _MOST_VARIANTS:
        raise InputError(f"the matrix has {count} combinations, and the most is {_MOST_VARIANTS}")
    return matrix


def _check_keys(table: dict[str, Any]) -> None:
    version = table.get("version", VERSION)
    if str(version) != str(VERSION):
        raise InputError(f"this robosim reads configuration version {VERSION}, not {version!r}")
    for key in table:
        if key not in _KEYS:
            raise InputError(f"{key!r} is no setting; {suggestion(key, _KEYS, 'they are ' + ', '.join(_KEYS))}")


def _expect(key: str, value: Any, kinds: type | tuple[type, ...], wanted: str) -> Any:
    if not isinstance(value, kinds) or (isinstance(value, bool) and kinds is not bool):
        raise InputError(f"{key} takes {wanted}, not {value!r}")
    return value


def _texts(key: str, value: Any) -> tuple[str, ...]:
    return tuple(_expect(key, item, str, "texts in quotes") for item in (value if isinstance(value, list) else [value]))


def _section(table: dict[str, Any], key: str) -> list[tuple[str, Any]]:
    return list(_expect(key, table.get(key, {}), dict, "a table").items())


def _xacro_text(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(_expect(name, value, (str, int, float), "a text, a number, true or false (lists go under [matrix])"))
