"""A whole stage."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from pxr import Tf, UsdPhysics, UsdUtils

from robosim.description import Description, Options, codes
from robosim.description.document import MJCF_TIMESTEP
from robosim.description.linkage import linked
from robosim.description.names import name_from_file
from robosim.diagnostics import DescriptionError, Finding, Source
from robosim.formats.usd.bodies import Bodies
from robosim.formats.usd.contacts import with_filters
from robosim.formats.usd.drives import read_drives, read_mimics, with_drives_finished
from robosim.formats.usd.joints import read_joints
from robosim.formats.usd.layers import Layers
from robosim.formats.usd.mjc import with_tendons_and_actuators
from robosim.formats.usd.schema import note_settings
from robosim.formats.usd.softness import with_soft_options
from robosim.formats.usd.stage import Prim, Stage

_EARTH = 9.81
# Prims of these types are other engines' physics, or make copies that we do not.
_OTHER_TYPES = re.compile(r"(?:Physx|Mjc(?!Actuator|Tendon)|Newton|Isaac\w+Sensor|PointInstancer)\w*")
_OTHER_SETTINGS = re.compile(
    r"mjc:(?:compiler:(?:setTotalMass|bound\w+)|option:(?:density|viscosity)"
    r"|flag:(?:contact|constraint|equality|limit|frictionloss|spring|damper|actuation|override))"
)
_OTHER_SCHEMAS = re.compile(
    r"\w*(?:Tendon|Deformable|Particle|Vehicle|Force|SurfaceVelocity|Sensor|Actuator|Envelope|Character|MeshMerge)\w*"
)


def read_usd(file: str | None, text: str | None, packages: Mapping[str, str], findings: list[Finding]) -> Description:
    """Return the description in a USD file, or else in the text of a layer. Faults go to `findings`."""
    chatter = UsdUtils.CoalescingDiagnosticDelegate()  # While it lives, usd-core's warnings stay off the terminal.
    try:
        stage = Stage(Layers(file, text, packages, findings), findings)
        description = _description(stage)
    except DescriptionError:
        raise
    except (Tf.ErrorException, TypeError, ValueError) as error:  # A file may give any attribute any type.
        reason = " ".join(str(getattr(error.args[0], "commentary", error)).split())[:300]
        raise codes.BAD_VALUE.error(
            Source(file), f"the stage cannot be read: {reason}", "run usdchecker on it"
        ) from error
    finally:
        del chatter
    if not description.links and not description.world.collisions:
        hint = "open the layer that adds the physics, or select its variant"
        unfetched = "".join(f"; {f.message}" for f in findings[:3] if "nothing is fetched" in f.message)
        findings.append(
            codes.NO_LINKS.at(stage.source, f"no prim is a rigid body, so there are no links{unfetched}", hint)
        )
    findings += stage.unsupported.findings()
    return description


def _description(stage: Stage) -> Description:
    bodies, default = Bodies(stage), stage.usd.GetDefaultPrim()
    connections, dofs = read_joints(stage, bodies)
    parts = Description(
        default.GetName() if default else name_from_file(stage.source.file),
        tuple(bodies.links.values()),
        (),
        world=bodies.world,
        sites=tuple(bodies.sites.values()),
        couplings=tuple(read_mimics(dofs)),
        actuators=read_drives(dofs),
        source=stage.source,
    )
    poses = {link.name: prim.pose for prim, link in bodies.links.items()}
    static = {link.name for link in parts.links if link.is_mocap}
    description = with_drives_finished(linked(parts, connections, poses, static, stage.findings), bodies, dofs)
    description = with_tendons_and_actuators(description, stage, bodies, dofs)
    for prim in stage.prims.values():
        _note_unsupported(prim)
    description = with_filters(description, stage, bodies, connections)
    options = with_soft_options(_options(stage.scene) if stage.scene else Options(), stage)
    if options.constraint_model == "soft":
        options = replace(options, timestep=options.timestep or MJCF_TIMESTEP)
    return replace(description, options=options, files=stage.layers.files)


def _note_unsupported(prim: Prim) -> None:
    note_settings(prim)
    if _OTHER_TYPES.fullmatch(prim.type) and not prim.usd.IsA(UsdPhysics.Joint):
        prim.note_unsupported(f"prims of type {prim.type}")
    for schema in (schema.partition(":")[0] for schema in prim.schemas):
        if _OTHER_SCHEMAS.fullmatch(schema):
            prim.note_unsupported(f"the settings of {schema}")


def _options(scene: Prim) -> Options:
    stage, rate = scene.stage, scene.number("newton:timeStepsPerSecond", "physxScene:timeStepsPerSecond")
    for name in sorted(filter(_OTHER_SETTINGS.fullmatch, scene.written)):
        scene.note_unsupported(f"the effects of {name}", attribute=name)
    timestep = scene.number("mjc:option:timestep") or (1 / rate if rate > 0 else 0.0)
    direction = scene.numbers("physics:gravityDirection", 3)
    is_down = direction is None or not direction.any()
    down = np.array([0.0, 0.0, -1.0]) if direction is None or is_down else stage.world_from_stage @ direction
    magnitude = scene.number("physics:gravityMagnitude", default=-1.0) * stage.metres
    magnitude = 0.0 if scene.value("newton:gravityEnabled") is False else magnitude
    x, y, z = (down / np.linalg.norm(down) * (magnitude if magnitude >= 0 else _EARTH) + 0.0).tolist()
    return Options(timestep if timestep > 0 else None, None if is_down and magnitude < 0 else (x, y, z))
