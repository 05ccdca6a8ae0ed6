"""A composed stage in SI units with z up, and its prims as things with values and a place in a file."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np
from pxr import Gf, Usd, UsdGeom, UsdPhysics

from robosim.description import codes
from robosim.description.codes import Code
from robosim.diagnostics import Finding, Source
from robosim.formats import input_limits
from robosim.formats.unsupported import LEFT_OUT, Unsupported
from robosim.formats.usd.expansion import check_expansion
from robosim.formats.usd.layers import Layers
from robosim.spatial import Array, rotation_from_quaternion, transform

_Y_UP = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]])


class Stage:
    """`metres` and `kilograms` are its units, and `world_from_stage` (3×3) turns its up axis to z."""

    def __init__(self, layers: Layers, findings: list[Finding]) -> None:
        check_expansion(layers)
        layers.drop_clips()
        self.layers, self.findings, self.unsupported = layers, findings, Unsupported()
        self.source = Source(layers.root.file)
        self.usd = Usd.Stage.Open(layers.root.copy, Usd.Stage.LoadAll)
        self.metres: float = UsdGeom.GetStageMetersPerUnit(self.usd)
        self.kilograms: float = UsdPhysics.GetStageKilogramsPerUnit(self.usd)
        if not (1e-12 < self.metres < 1e12 and 1e-12 < self.kilograms < 1e12):
            raise codes.BAD_VALUE.error(
                self.source, "metersPerUnit or kilogramsPerUnit is absurd", "give a positive one"
            )
        if not UsdGeom.StageHasAuthoredMetersPerUnit(self.usd):
            message = "the stage states no metersPerUnit, so its lengths are centimetres, as is USD's default"
            findings.append(codes.TOLERATED_VALUE.at(self.source, message, "add metersPerUnit = 1 if they are metres"))
        self.world_from_stage = _Y_UP if UsdGeom.GetStageUpAxis(self.usd) == "Y" else np.eye(3)
        self.transforms = UsdGeom.XformCache(Usd.TimeCode.EarliestTime())
        self.prims: dict[Any, Prim] = {}
        for prim in self.usd.Traverse(Usd.TraverseInstanceProxies()):
            self.prims[prim.GetPath()] = Prim(self, prim, self.prims.get(prim.GetPath().GetParentPath()))
        self.scene = next((prim for prim in self.prims.values() if prim.type == "PhysicsScene"), None)
        self._report_composition()

    def _report_composition(self) -> None:
        for error in self.usd.GetCompositionErrors():
            reason = re.sub(r"anon:\w+:[^@]*", self._file_of, " ".join(str(error).split()))
            prim = self.prims.get(error.rootSite.path)
            message = f"a part of the stage cannot be composed, and is left out: {reason[:400]}"
            self.findings.append(codes.IGNORED_ELEMENT.at(prim.source if prim else self.source, message, "correct it"))

    def _file_of(self, match: re.Match[str]) -> str:
        layer = self.layers.by_identifier.get(match[0])
        return (layer and layer.file) or ""


class Prim:
    """A prim, whose bad values become findings. `schemas` are its applied API schemas, known to usd-core or not."""

    def __init__(self, stage: Stage, usd: Any, parent: "Prim | None") -> None:
        self.stage, self.usd, self.parent = stage, usd, parent
        self.name: str = usd.GetName()
        self.type: str = usd.GetTypeName()
        self.schemas: list[str] = usd.GetPrimTypeInfo().GetAppliedAPISchemas()

    @cached_property
    def path(self) -> str:
        """The prim's path on the stage."""
        return str(self.usd.GetPath())

    @cached_property
    def source(self) -> Source:
        """Where the prim is defined."""
        specs = self.usd.GetPrimStack()
        return self._source_of(next((spec for spec in specs if spec.typeName), specs[0]))

    @cached_property
    def placement(self) -> Array:
        """The transform (4×4) from the prim's own coordinates to the world's metres. It may scale and shear."""
        stage = self.stage
        matrix = np.array(stage.transforms.GetLocalToWorldTransform(self.usd)).T
        if not np.abs(matrix).max() < input_limits.MAGNITUDE:
            raise codes.BAD_VALUE.error(
                self.source, f"{self.path}: its transform is not finite", "correct it", self.name
            )
        return np.asarray(transform(stage.world_from_stage * stage.metres) @ matrix)

    @cached_property
    def pose(self) -> Array:
        """`world_from_prim` (4×4), without its scale."""
        return transform(rotation_in(self.placement[:3, :3]), self.placement[:3, 3])

    @cached_property
    def written(self) -> frozenset[str]:
        """The properties that some layer has. Most that we ask for are absent, and asking usd-core is slow."""
        return frozenset(self.usd.GetAuthoredPropertyNames())

    def lineage(self) -> Iterator["Prim"]:
        """Yield this prim and those above it."""
        prim: Prim | None = self
        while prim is not None:
            yield prim
            prim = prim.parent

    def source_of(self, attribute: str) -> Source:
        """Return the layer, and the prim's line in it, that gives an attribute its value."""
        specs = self.usd.GetProperty(attribute).GetPropertyStack() if attribute in self.written else []
        return self._source_of(specs[0]) if specs else self.source

    def report(self, code: Code, message: str, hint: str, attribute: str = "") -> None:
        """Add a finding about this prim."""
        self.stage.findings.append(code.at(self.source_of(attribute), f"{self.path}: {message}", hint, self.name))

    def note_unsupported(self, feature: str, hint: str = LEFT_OUT, attribute: str = "") -> None:
        """Note that this prim uses a feature which is not simulated."""
        self.stage.unsupported.add(feature, self.source_of(attribute), hint, self.path)

    def value(self, *attributes: str, default: Any = None) -> Any:
        """Return the first of these attributes that the stage gives a value."""
        for name in attributes:
            if name in self.written and (attribute := self.usd.GetAttribute(name)) and attribute.HasAuthoredValue():
                return attribute.Get(Usd.TimeCode.EarliestTime())
        return default

    def count(self, attribute: str) -> int:
        """Return how many numbers an attribute has."""
        return int(np.size(self.value(attribute, default=())))

    def numbers(self, attribute: str, count: int, finite: bool = True) -> Array | None:
        """Return so many numbers, or None if they are absent or bad. A quaternion's w comes first."""
        if (value := self.value(attribute)) is None:
            return None
        if isinstance(value, Gf.Quatf | Gf.Quatd | Gf.Quath):
            value = (value.GetReal(), *value.GetImaginary())
        try:
            numbers = np.array(value, dtype=np.float64).ravel()
        except (TypeError, ValueError):
            numbers = np.array([math.nan])
        if not len(numbers) or (finite and (numbers == -math.inf).all()):  # The schemas' way to say "not given".
            return None
        if len(numbers) == count and (np.abs(numbers) < input_limits.MAGNITUDE if finite else ~np.isnan(numbers)).all():
            return numbers
        wanted = f"{count} finite numbers" if count > 1 else "a finite number"
        self.report(codes.BAD_VALUE, f"{attribute} is {str(value)[:80]}", f"give {wanted}", attribute)
        return None

    def number(self, *attributes: str, default: float = 0.0, finite: bool = True) -> float:
        """Return the first of these attributes that is given. Single precision's 0.10000000149 is read as 0.1."""
        for attribute in attributes:
            if (numbers := self.numbers(attribute, 1, finite)) is not None:
                is_single = abs(numbers[0]) < 1e38 and np.float32(numbers[0]) == numbers[0]
                return float(str(np.float32(numbers[0]))) if is_single else float(numbers[0])
        return default

    def rotation(self, attribute: str) -> Array:
        """Return the rotation (3×3) of a quaternion, which is none if that is absent or zero."""
        quaternion = self.numbers(attribute, 4)
        return rotation_from_quaternion(quaternion) if quaternion is not None and quaternion.any() else np.eye(3)

    def targets(self, relationship: str) -> list["Prim"]:
        """Return the prims that a relationship names, after reporting those that are not there."""
        found = relationship in self.written and self.usd.GetRelationship(relationship)
        paths = [path.GetPrimPath() for path in found.GetTargets()] if found else []
        for path in (path for path in paths if path not in self.stage.prims):
            message = f"{relationship} refers to {path}, which is not on the stage"
            code = codes.UNDEFINED_NAME if relationship.startswith("physics:body") else codes.IGNORED_ELEMENT
            self.report(code, message, "correct the path, or supply the layer that defines it", relationship)
        return [self.stage.prims[path] for path in paths if path in self.stage.prims]

    def _source_of(self, spec: Any) -> Source:
        layer = self.stage.layers.by_identifier.get(spec.layer.identifier)
        return layer.source_of(spec.path) if layer else self.stage.source


def rotation_in(matrix: Array) -> Array:
    """Return the rotation (3×3) nearest to a matrix that also scales. A mirror is left to the x axis."""
    unmirrored = matrix * (-1.0 if np.linalg.det(matrix) < 0 else 1.0, 1.0, 1.0)
    if np.abs(unmirrored - np.diag(np.diag(unmirrored))).max() == 0 and np.diag(unmirrored).min() >= 0:
        return np.eye(3)
    left, _, right = np.linalg.svd(unmirrored)
    return np.asarray(left * (1.0, 1.0, np.sign(np.linalg.det(left @ right))) @ right)


def unique_names(prims: Iterable[Prim]) -> dict[Prim, str]:
    """Return each prim's name. Namesakes are scoped by their ancestors, from the first in which they differ."""
    namesakes: dict[str, list[Prim]] = defaultdict(list)
    for prim in prims:
        namesakes[prim.name].append(prim)
    names = {}
    for name, group in namesakes.items():
        paths = [prim.path.split("/")[:-1] for prim in group]
        start = sum(1 for _ in takewhile(lambda level: len(set(level)) == 1, zip(*paths, strict=False)))
        is_enough = len({tuple(path[start : start + 1]) for path in paths}) == len(paths)
        for prim, path in zip(group, paths, strict=True):
            names[prim] = "::".join([*path[start : start + 1 if is_enough else None], name])
    return names
