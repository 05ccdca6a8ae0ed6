"""The `mjc:` forms of `solref` and `solimp`, and the options of the soft model."""

from dataclasses import replace
from typing import Any

from robosim.description import Options, codes
from robosim.formats.usd.stage import Prim, Stage
from robosim.schema import declarations

_STEMS = ("mjc:solref", "mjc:solimp")


def softness_of(prim: Prim, kind: type) -> dict[str, Any]:
    """Return the fields of a record that the prim states. As in MJCF, the default fills up too short a list."""
    values = {}
    for field in declarations(kind):
        if field.mjcf and (attribute := f"mjc:{field.mjcf}").startswith(_STEMS):
            count = min(prim.count(attribute), len(field.default))
            if (given := prim.numbers(attribute, count)) is not None:
                values[field.name] = (*given.tolist(), *field.default[count:])
    return values


def with_soft_options(options: Options, stage: Stage) -> Options:
    """Return the options with the constraint model that the stage was tuned against, and that model's settings."""
    stated = ((prim, name) for prim in stage.prims.values() for name in sorted(prim.written) if name.startswith(_STEMS))
    if source := next((prim.source_of(name) for prim, name in stated if prim.value(name) is not None), None):
        options = replace(options, constraint_model="soft", constraint_model_source=source, implicit_damping="joints")
    if (scene := stage.scene) is None:
        return options
    cone, impratio = scene.value("mjc:option:cone", default="pyramidal"), scene.number("mjc:option:impratio", default=1)
    if cone not in ("pyramidal", "elliptic"):
        scene.report(codes.BAD_VALUE, f"mjc:option:cone is {str(cone)[:80]}", 'write "pyramidal" or "elliptic"')
    if impratio <= 0:
        scene.report(codes.BAD_VALUE, "mjc:option:impratio is not positive", "write 1 or more")
    if scene.value("mjc:option:integrator", default="euler") != "euler":
        options = replace(options, implicit_damping="all")
    elif scene.value("mjc:flag:eulerdamp") is False:
        options = replace(options, implicit_damping="none")
    passes, is_bounded = max(int(scene.number("mjc:option:noslip_iterations")), 0), scene.value("mjc:flag:refsafe")
    return replace(
        options, cone=cone, impratio=impratio, noslip_iterations=passes, bounds_time_constants=is_bounded is not False
    )
