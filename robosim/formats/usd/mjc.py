"""The tendons and actuators that MuJoCo's converter keeps from MJCF. Their values are MJCF's, in SI units."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from robosim.description import Activation, Actuator, Description, Joint, Tendon, Waypoint, codes
from robosim.description.drives import UNBOUNDED
from robosim.description.soundness import structure_errors
from robosim.formats.mjcf.reader.actuators import is_servo, with_inherited_range
from robosim.formats.mjcf.reader.cables import with_cable_lengths
from robosim.formats.mjcf.reader.tendons import AUTOMATIC, is_sound_path, tendon_length, with_geared_force_ranges
from robosim.formats.mjcf.reader.tuning import needs_tuning, tuned
from robosim.formats.usd.bodies import Bodies
from robosim.formats.usd.joints import Dof
from robosim.formats.usd.softness import softness_of
from robosim.formats.usd.stage import Prim, Stage, unique_names
from robosim.geometry import ShapeKind

_ACTIVATIONS = {activation.value: activation for activation in Activation}


def with_tendons_and_actuators(description: Description, stage: Stage, bodies: Bodies, dofs: list[Dof]) -> Description:
    """Return the description with them, and with what MJCF derives from the robot at rest."""
    moving = {joint.name: joint for joint in description.joints if joint.nv}
    joints = {dof.prim: moving[dof.joint.name] for dof in dofs if dof.joint.name in moving}
    read = ((prim, _tendon(prim, name, joints, bodies)) for prim, name in _named(stage, "MjcTendon"))
    tendons = {prim: tendon for prim, tendon in read if tendon}
    actuators = [_actuator(prim, name, {**joints, **tendons}, bodies) for prim, name in _named(stage, "MjcActuator")]
    description = replace(description, tendons=tuple(tendons.values()), actuators=(*description.actuators, *actuators))
    description = with_geared_force_ranges(description, stage.unsupported)
    springs = ((joint.name, _numbers(prim, "springdamper", 0.0, 0.0)) for prim, joint in joints.items())
    spring_dampers = {name: (period, ratio) for name, (period, ratio) in springs if min(period, ratio) > 0}
    if (spring_dampers or any(map(needs_tuning, actuators))) and not structure_errors(description):
        description = tuned(description, spring_dampers, lambda _: 0.0, stage.unsupported)
    if any(tendon.path for tendon in description.tendons) and not structure_errors(description):
        description = with_cable_lengths(description, stage.unsupported)
    return description


def _named(stage: Stage, kind: str) -> Iterator[tuple[Prim, str]]:
    prims = [prim for prim in stage.prims.values() if prim.type == kind]
    names = unique_names(prims)
    return ((prim, names[prim]) for prim in prims)


def _numbers(prim: Prim, name: str, *defaults: float) -> list[float]:
    """Return all of an array, filled up with the defaults."""
    given = prim.numbers(f"mjc:{name}", prim.count(f"mjc:{name}"))
    return list(defaults) if given is None else [*given.tolist(), *defaults[len(given) :]]


def _range(prim: Prim, name: str, switch: str) -> tuple[float, float]:
    lower, upper = (prim.number(f"mjc:{name}:{end}") for end in ("min", "max"))
    return (lower, upper) if lower < upper and prim.value(f"mjc:{switch}") != "false" else UNBOUNDED


def _indexed(prim: Prim, name: str) -> list[Prim | None]:
    """A relationship holds no target twice, so a list of indices gives the order."""
    targets = dict(enumerate(prim.targets(f"mjc:{name}")))
    return [targets.get(int(index)) for index in _numbers(prim, f"{name}:indices") or targets]


def _tendon(prim: Prim, name: str, joints: Mapping[Prim, Joint], bodies: Bodies) -> Tendon | None:
    is_fixed, targets = prim.value("mjc:type") == "fixed", _indexed(prim, "path")
    terms = [joints[target] for target in filter(None, targets) if target in joints and joints[target].nv == 1]
    path = () if is_fixed else tuple(_waypoints(prim, targets, bodies))
    if not (0 < len(terms) == len(targets) if is_fixed else is_sound_path(path)):
        hint = "give hinges and slides that close no loop, or sites with at most one sphere or cylinder between two"
        prim.report(codes.NOT_SIMULATED, "the tendon's path is broken, so it is left out", hint, "mjc:path")
        return None
    numbers: dict[str, Any] = {word: prim.number(f"mjc:{word}") for word in ("stiffness", "damping")}
    tendon = Tendon(
        name,
        tuple(joint.name for joint in terms),
        tuple(_numbers(prim, "path:coef", *[1.0] * len(terms))[: len(terms)]),
        *_range(prim, "range", "limited"),
        friction=prim.number("mjc:frictionloss"),
        actuator_range=_range(prim, "actuatorfrcrange", "actuatorfrclimited"),
        source=prim.source,
        path=path,
        limit_margin=prim.number("mjc:margin"),
        **numbers | softness_of(prim, Tendon),
    )
    if prim.number("mjc:armature"):
        prim.note_unsupported("tendon armatures", "put the armature on the joints")
    slack = [length for length in _numbers(prim, "springlength") if length != AUTOMATIC]
    slack = slack or [AUTOMATIC if path else tendon_length(tendon, {j.name: j for j in terms}, lambda j: j.spring_rest)]
    return replace(tendon, spring_range=(slack[0], slack[-1]))


def _waypoints(prim: Prim, targets: list[Prim | None], bodies: Bodies) -> Iterator[Waypoint]:
    """What is neither a site nor a shape to wrap becomes an empty waypoint."""
    sides = dict(enumerate(_indexed(prim, "sideSites")))
    branches, divisors = _numbers(prim, "path:segments", *[0.0] * len(targets)), _numbers(prim, "path:divisors")
    for index, target in enumerate(targets):
        divisor = dict(enumerate(divisors)).get(int(branches[index]), 1.0)
        if branches[index] != branches[index - 1] if index else divisor != 1:
            yield Waypoint(divisor=divisor if divisor > 0 else None)
        shape, side = bodies.wrapped.get(target), bodies.sites.get(sides.get(index))
        if target in bodies.sites:
            yield Waypoint(bodies.sites[target].name)
        elif shape and shape.kind in (ShapeKind.SPHERE, ShapeKind.CYLINDER):
            yield Waypoint(side.name if side else None, shape.name)
        else:
            yield Waypoint()


def _actuator(prim: Prim, name: str, driven: Mapping[Prim, Joint | Tendon], bodies: Bodies) -> Actuator:
    """One that is not simulated acts on nothing, but keeps its place in `ctrl`."""
    idle = Actuator(name, control_range=_range(prim, "ctrlRange", "ctrlLimited"), source=prim.source)
    target, reference = (next(iter(prim.targets(f"mjc:{word}")), prim) for word in ("target", "refSite"))
    element, site, reference_site = driven.get(target), bodies.sites.get(target), bodies.sites.get(reference)
    dynamics, gain_type, bias_type = (
        str(prim.value(f"mjc:{term}Type", default=usual))
        for term, usual in (("dyn", "none"), ("gain", "fixed"), ("bias", "none"))
    )
    is_affine = dynamics in _ACTIVATIONS and {gain_type, bias_type} <= {"none", "fixed", "affine"}
    is_in_parent = isinstance(element, Joint) and element.nv > 1 and prim.value("mjc:jointInParent")
    if not (is_affine and (element or site)) or is_in_parent or prim.targets("mjc:sliderSite"):
        feature = "MjcActuators beyond affine ones on a joint, tendon or site"
        prim.note_unsupported(feature, "they keep their places in ctrl, and do nothing")
        return idle
    (a, b, c), (d, e, f) = _numbers(prim, "gainPrm", 1.0, 0.0, 0.0)[:3], _numbers(prim, "biasPrm", 0.0, 0.0, 0.0)[:3]
    actuator = replace(
        idle,
        joint=element.name if isinstance(element, Joint) else None,
        tendon=element.name if isinstance(element, Tendon) else None,
        site=site.name if site else None,
        reference_site=reference_site.name if site and reference_site else None,
        gear=tuple(_numbers(prim, "gear", *idle.gear)[:6]),
        gain=(a, b, c) if gain_type == "affine" else (a, 0.0, 0.0),
        bias=(d, e, f) if bias_type == "affine" else (0.0, 0.0, 0.0),
        activation=_ACTIVATIONS[dynamics],
        time_constant=_numbers(prim, "dynPrm", 1.0)[0],
        acts_early=bool(prim.value("mjc:actEarly")),
        force_range=_range(prim, "forceRange", "forceLimited"),
        activation_range=UNBOUNDED if dynamics == "none" else _range(prim, "actRange", "actLimited"),
    )
    share = prim.number("mjc:inheritRange")
    return with_inherited_range(actuator, element, share) if element and share > 0 and is_servo(actuator) else actuator
