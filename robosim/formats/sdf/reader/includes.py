"""<include>: finding the file that a URI means, with no network."""

import os
import re
from typing import NamedTuple

from robosim.description import codes
from robosim.description.markup import Node
from robosim.diagnostics import Finding, Source
from robosim.formats.fuel import fuel_model
from robosim.formats.inputs import Inputs, is_remote, not_fetched
from robosim.formats.listings import existing
from robosim.formats.paths import Locator, split_package
from robosim.formats.sought import note_sought
from robosim.formats.trust import Trust
from robosim.formats.xml.parsing import parse_file, parse_string

NEWEST = (1, 12)
_PLANE = "<geometry><plane><size>100 100</size></plane></geometry>"
# Nearly every world includes these two, which come with Gazebo.
_STAND_INS = {
    "sun": "<light/>",
    "ground_plane": f'<model name="ground_plane"><static>1</static><link name="link"><visual name="visual">{_PLANE}'
    f'</visual><collision name="collision">{_PLANE}</collision></link></model>',
}


def version_of(text: str) -> tuple[int, int] | None:
    """Return the numbers of a version such as "1.10"."""
    match = re.fullmatch(r"(\d{1,4})\.(\d{1,4})(?:\.\d+)?", text.strip())
    return (int(match[1]), int(match[2])) if match else None


def local_uri(uri: str, locator: Locator) -> str:
    """Return a URI, with a model on a Fuel server turned into a `model://` of its name, unless Fuel's cache has it."""
    model = fuel_model(uri)
    if model is None or (model.name not in locator.packages and model.cached_folder()):
        return uri
    return f"model://{model.name}/{model.path}".rstrip("/")


def model_file(folder: str, findings: list[Finding]) -> str | None:
    """Return the file of a Gazebo model's folder: the newest that its model.config lists, or else model.sdf."""
    manifest = existing(os.path.join(folder, "model.config"))
    listed = parse_file(manifest, findings, None, Trust().with_paths([folder])).root.find_all("sdf") if manifest else []
    listed.sort(key=lambda node: version_of(node.attributes.get("version", "")) or (0, 0), reverse=True)
    names = [*(node.text for node in listed), "model.sdf"]
    return next(filter(None, (existing(os.path.join(folder, name)) for name in names)), None)


class _Included(NamedTuple):
    """`size` counts the elements of a file and of all that it includes."""

    root: Node
    locator: Locator
    size: int


class Includes:
    """Reads each included file once. Its whole size is known before any copy of it is made."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._files: dict[tuple[str, str], str | None] = {}
        self._read: dict[str, _Included] = {}

    def read(
        self, uri: str, source: Source, locator: Locator, open_files: tuple[str, ...]
    ) -> tuple[Node, Locator] | None:
        """Return the root of an included file and its locator, or None after reporting that it is out of reach."""
        included = self._included(uri, source, locator, open_files)
        if included is None:
            root = self._missing(uri, source, locator)
            return None if root is None else (root, locator)
        if len(open_files) == 1:
            self._inputs.spend(included.size, source)
        return included.root, included.locator

    def _included(self, uri: str, source: Source, locator: Locator, open_files: tuple[str, ...]) -> _Included | None:
        if (uri, locator.folder) not in self._files:
            self._files[uri, locator.folder] = self._find(uri, locator)
        file = self._files[uri, locator.folder]
        if file is not None and file not in self._read:
            root = self._inputs.parse(file, source, open_files)
            locator = Locator(os.path.dirname(file), locator.packages, trust=self._inputs.trust, is_for_gazebo=True)
            nodes = list(root.walk())
            uris = (uri for node in nodes if node.tag == "include" for uri in node.find_all("uri") if uri.text)
            parts = (self._included(uri.text, uri.source, locator, (*open_files, file)) for uri in uris)
            self._read[file] = _Included(root, locator, len(nodes) + sum(part.size for part in parts if part))
        return None if file is None else self._read[file]

    def _find(self, written: str, locator: Locator) -> str | None:
        """A URI may name a folder, and then a mere file of that name nearby is no evidence."""
        uri = local_uri(written, locator)
        split, cached = split_package(uri), fuel_model(uri)
        if is_remote(uri) and not cached:
            return None
        note_sought(
            [os.path.join(at, name) for at in locator.candidates(uri) for name in ("model.config", "model.sdf")]
        )
        if split and not split[1]:
            # A model often wraps its namesake on Fuel, which then is not its own folder.
            places = [p for p in locator.package_folders(split[0]) if uri == written or p != locator.folder]
        elif os.path.splitext(cached.path if cached else uri)[1] and (file := locator.find(uri)):
            return os.path.normpath(file)
        else:
            places = list(filter(os.path.isdir, locator.candidates(uri)))
        file = next(filter(None, (model_file(place, self._inputs.findings) for place in places)), None)
        return file and os.path.normpath(file)

    def _missing(self, uri: str, source: Source, locator: Locator) -> Node | None:
        split, findings = split_package(local_uri(uri, locator)), self._inputs.findings
        hint = f"say where its folder is with --package {split[0]}=DIR" if split else "check the path"
        if split and (text := _STAND_INS.get(split[0].lower().replace(" ", "_"))):
            root = parse_string(f'<sdf version="1.9">{text}</sdf>', []).root
            for node in root.walk():
                node.source = source
            return root
        if is_remote(uri):
            findings.append(not_fetched(uri, source, hint if split else "refer to the copy"))
        else:
            findings.append(codes.UNREADABLE_FILE.at(source, f"the included model {uri!r} was not found", hint))
        return None
