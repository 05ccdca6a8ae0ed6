"""The layers of a stage, opened one by one within the limits on input.

Each is a private copy whose references point at the other copies. So usd-core resolves no path itself, fetches
nothing whatever resolver is installed, and never serves a layer that it read before the file was changed.
"""

import os
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from lzma import LZMAError
from typing import IO, Any
from zipfile import ZipFile

from pxr import Ar, Sdf, Tf

from robosim.description import codes
from robosim.diagnostics import NOWHERE, DescriptionError, Finding, Source
from robosim.files import DAMAGED_ARCHIVE, decoded
from robosim.formats import input_limits
from robosim.formats.inputs import check_elements, check_include, is_remote, not_fetched
from robosim.formats.listings import existing
from robosim.formats.paths import Locator, split_package
from robosim.formats.text_files import plain
from robosim.formats.usd.text import count_prims, prim_lines

_BINARY = b"PXR-USDC"
_Spend = Callable[[int, str | None], None]  # Counts the prims of a file, and refuses too many.


@dataclass(eq=False)
class Layer:
    """An `Sdf.Layer`, the `file` that it came from, and its `text` if it has one."""

    copy: Any
    file: str | None
    text: bytes = b""

    def source_of(self, path: Any) -> Source:
        """Return where the prim at a path of this layer was written."""
        return Source(self.file, self._lines.get(str(path.GetPrimPath().StripAllVariantSelections())))

    @cached_property
    def paths(self) -> list[Any]:
        """The path of each prim, in every variant. usd-core lists these far sooner than the prims themselves."""
        paths: list[Any] = []
        self.copy.Traverse(Sdf.Path.absoluteRootPath, paths.append)
        return [path for path in paths if path.IsPrimPath() or path.IsPrimVariantSelectionPath()]

    def specs(self) -> Iterator[Any]:
        """Yield each prim, in every variant."""
        return filter(None, map(self.copy.GetPrimAtPath, self.paths))

    def user_of(self, reference: str) -> tuple[Source, str]:
        """Return the place and the name of what refers to another layer."""
        user = self._users.get(reference)
        return (self.source_of(user), str(user)) if user else (Source(self.file), "subLayers")

    @cached_property
    def _users(self) -> dict[str, Any]:
        return {arc.assetPath: spec.path for spec in [*self.specs()][::-1] for arc in arcs_of(spec)}

    @cached_property
    def _lines(self) -> dict[str, int]:
        return prim_lines(self.text)


class Layers:
    """A root layer and all that it refers to. `by_identifier` has them by their names in usd-core."""

    def __init__(
        self, file: str | None, text: str | None, packages: Mapping[str, str], findings: list[Finding]
    ) -> None:
        self.by_identifier: dict[str, Layer] = {}
        self._by_file: dict[str | None, Layer] = {}
        self._packages, self._findings, self._prim_count = packages, findings, 0
        root = _from_file(_layer_in(file), self._spend) if file else _from_text(text or "", None, self._spend)
        self.root = self._add(root, ())

    @property
    def files(self) -> tuple[str, ...]:
        """The files that were read. A package counts once."""
        return tuple(dict.fromkeys(Ar.SplitPackageRelativePathOuter(file)[0] for file in self._by_file if file))

    def drop_clips(self) -> None:
        """Clips name layers too, and hold only animation."""
        for spec in (spec for layer in self.by_identifier.values() for spec in layer.specs()):
            if spec.HasInfo("clips"):
                spec.ClearInfo("clips")

    def _spend(self, prims: int, file: str | None) -> None:
        self._prim_count += prims
        check_elements(self._prim_count, Source(file))

    def _add(self, layer: Layer, open_files: tuple[str, ...]) -> Layer:
        self.by_identifier[layer.copy.identifier] = self._by_file[layer.file] = layer
        for reference in filter(None, layer.copy.GetCompositionAssetDependencies()):
            part = self._referred(reference, layer, (*open_files, layer.file or ""))
            layer.copy.UpdateCompositionAssetDependency(reference, part.copy.identifier if part else "")
        return layer

    def _referred(self, reference: str, layer: Layer, open_files: tuple[str, ...]) -> Layer | None:
        file = None if is_remote(reference) else self._located(reference, layer)
        if file in self._by_file and file and (file not in open_files or reference not in layer.copy.subLayerPaths):
            return self._by_file[file]
        if file:
            try:
                check_include(file, NOWHERE, open_files, len(self._by_file))
            except DescriptionError as error:  # Only now is the search for the line worth its time.
                place = layer.user_of(reference)[0]
                raise DescriptionError([replace(error.findings[0], file=place.file, line=place.line)]) from None
            return self._add(_from_file(file, self._spend), open_files)
        source, subject = layer.user_of(reference)
        if is_remote(reference):
            self._findings.append(not_fetched(reference, source, "refer to the copy", subject))
        else:
            message = f"{subject}: the layer {reference!r} was not found"
            self._findings.append(codes.UNREADABLE_FILE.at(source, message, "copy the asset's whole folder"))
        return None

    def _located(self, reference: str, layer: Layer) -> str | None:
        file, member = Ar.SplitPackageRelativePathOuter(layer.file or "")
        if member:
            wanted = posixpath.normpath(posixpath.join(posixpath.dirname(member), reference))
            found = Ar.JoinPackageRelativePath(file, wanted)
            return str(found) if Ar.GetResolver().Resolve(found) else None
        outer, inner = Ar.SplitPackageRelativePathOuter(reference.replace("\\", "/"))
        if split_package(outer) or outer.startswith("file:"):
            found = Locator(os.path.dirname(file), self._packages).find(outer)
        else:
            found = existing(os.path.join(os.path.dirname(file), outer))
        return found and _layer_in(os.path.normpath(found), inner)


def arcs_of(spec: Any) -> list[Any]:
    """Return the references and payloads that a prim of one layer adds."""
    lists = [spec.referenceList] * spec.hasReferences + [spec.payloadList] * spec.hasPayloads
    return [arc for edits in lists for arc in edits.GetAddedOrExplicitItems()]


def _layer_in(file: str, member: str = "") -> str:
    """Return the name of the layer that a file is. Of a package it is a member, by default the first."""
    if not member and file.lower().endswith(".usdz"):
        with suppress(*DAMAGED_ARCHIVE, IndexError), ZipFile(file) as package:  # Reading it says what is wrong.
            member = package.namelist()[0]
    return str(Ar.JoinPackageRelativePath(file, member))


def _from_file(file: str, spend: _Spend) -> Layer:
    outer, member = Ar.SplitPackageRelativePathOuter(file) if not os.path.isfile(file) else (file, "")
    try:
        if member:
            with ZipFile(outer) as package, package.open(member) as stream:
                return _from_stream(stream, package.getinfo(member).file_size, file, spend)
        with open(file, "rb") as stream:
            return _from_stream(stream, os.path.getsize(file), file, spend)
    except DescriptionError:
        raise
    except (*DAMAGED_ARCHIVE, KeyError, LZMAError) as error:
        message = f"cannot read the layer: {getattr(error, 'strerror', None) or error}"
        raise codes.UNREADABLE_FILE.error(Source(file), message, "check the path, or export it again") from None


def _from_stream(stream: IO[bytes], size: int, file: str, spend: _Spend) -> Layer:
    if size > input_limits.MESH_BYTES:
        message = f"the layer is larger than {input_limits.MESH_BYTES >> 20} MiB"
        raise codes.TOO_LARGE.error(Source(file), message, "keep large meshes in layers of their own")
    start = stream.read(len(_BINARY))
    if start != _BINARY:
        return _from_text(decoded(start + stream.read())[0], file, spend)
    return _from_binary(file, spend)


def _from_binary(file: str, spend: _Spend) -> Layer:
    try:
        layer = Layer(Sdf.Layer.OpenAsAnonymous(file), file)
    except Tf.ErrorException as error:
        raise _malformed(error, file) from None
    if layer.copy:
        spend(len(layer.paths), file)
    # usd-core aborts the whole process when it meets a child that is listed and not there.
    if not layer.copy or not all(all(spec.nameChildren) for spec in (layer.copy.pseudoRoot, *layer.specs())):
        raise codes.MALFORMED_XML.error(Source(file), "the USD is damaged, or wrongly named", "export it again")
    return layer


def _from_text(text: str, file: str | None, spend: _Spend) -> Layer:
    text = plain(text)
    if not text.startswith("#usda"):
        is_pointer = text.startswith("version https://git-lfs")
        problem = "the file is only a Git LFS pointer" if is_pointer else "the file is not USD, or is damaged"
        hint = "run `git lfs pull`" if is_pointer else "as text, its very first line is #usda 1.0"
        raise codes.NOT_A_ROBOT.error(Source(file, 1), problem, hint)
    layer = Layer(Sdf.Layer.CreateAnonymous(".usda"), file, text.encode(errors="replace"))
    spend(count_prims(layer.text, file), file)  # Before usd-core takes seconds to parse them.
    try:
        layer.copy.ImportFromString(layer.text.decode())
    except Tf.ErrorException as error:
        raise _malformed(error, file) from None
    return layer


def _malformed(error: Any, file: str | None) -> DescriptionError:
    reason = " ".join(str(error.args[0].commentary).split())
    place = re.search(r"(?:^|\S*?):(\d+):\d+: ?", reason)
    source = Source(file, int(place[1]) if place else None)
    reason = reason[place.end() :] if place else reason
    return codes.MALFORMED_XML.error(source, f"the USD is malformed: {reason[:300]}", "correct it, or export it again")
