"""The warnings for what `sdf_schema` classes as warned of. To honour one, take it out of here and move it there."""

from collections.abc import Iterable
from typing import NamedTuple

from robosim.description.markup import Node
from robosim.description.sdf_schema import ELEMENTS, GAZEBO
from robosim.formats.unsupported import LEFT_OUT, Unsupported


class _Feature(NamedTuple):
    """`idle` is the value that changes nothing; None if being there is enough."""

    name: str
    idle: float | None = 0.0
    hint: str = LEFT_OUT


_TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_WEIGHTLESS = "set their gravity_compensation with with_links"
_FEATURES = {
    tag: feature
    for tags, feature in {
        "sensor": _Feature("sensors", None, "read what you need from the simulation's state"),
        "plugin": _Feature("plugins", None),
        "actor": _Feature("actors", None),
        "population": _Feature("populations", None),
        "gripper": _Feature("grippers that attach what they hold", None),
        "state model_state": _Feature("saved states", None, "models start where they are defined"),
        "image": _Feature("shapes extruded from images", None),
        "soft_contact": _Feature("soft bodies", None, "they are rigid"),
        "linear_velocity": _Feature("winds"),
        "linear angular dampingFactor velocity_decay": _Feature("velocity decays"),
        "fluid_added_mass": _Feature("added fluid masses"),
        "initial_position initial_joint_position": _Feature("initial positions", hint="joints start at zero"),
        "slip slip1 slip2": _Feature("slips that grow with force"),
        "rolling_friction": _Feature("Bullet's rolling frictions", 1.0),
        "surface_radius": _Feature("torsional frictions that grow with depth", hint="give a patch_radius"),
        "bounce": _Feature("joint limits that bounce"),
        "max_force velocity": _Feature("ODE's joint motors", hint="use with_drives"),
        "cfm": _Feature("suspensions of joints", hint="add a prismatic joint with a spring"),
        "experimental:params": _Feature("changes to an included model", None, "make them in its own file"),
        "drake:joint drake:linear_bushing_rpy drake:ball_constraint drake:collision_filter_group": _Feature(
            "Drake's joints, bushings, constraints and filter groups", None
        ),
        "turnGravityOff": _Feature("links without gravity", hint=_WEIGHTLESS),
        "gravity": _Feature("links without gravity", 1.0, _WEIGHTLESS),
        "kinematic": _Feature("kinematic links", hint="they move under forces"),
        "restitution_coefficient": _Feature("restitutions in <gazebo>", hint="set them with with_links"),
        "collide_bitmask": _Feature("contact masks in <gazebo>", 0xFFFF, "use with_excluded_contacts"),
        "collide_without_contact": _Feature("contact masks in <gazebo>", hint="use with_excluded_contacts"),
        "link": _Feature("links that only <gazebo> adds", None),
    }.items()
    for tag in tags.split()
}


def note_in_sdf(holders: Iterable[Node], unsupported: Unsupported) -> None:
    """Note what these files, worlds, models and includes use, each without the others in it."""
    pending = [("", holder) for holder in dict.fromkeys(holders)]
    for parent, node in pending:
        if known := ELEMENTS.get(f"{parent}/{node.tag}") or ELEMENTS.get(node.tag):
            for child in node.children:
                if child.tag in known.warned or (":" in child.tag and child.tag in _FEATURES):
                    _note(child, unsupported)
                elif child.tag in known.honoured and child.tag not in ("world", "model", "include"):
                    pending.append((node.tag, child))


def note_in_urdf(root: Node, unsupported: Unsupported) -> None:
    """Note what the <gazebo> blocks of a <robot> use."""
    pending = root.find_all("gazebo")
    for child in (child for node in pending for child in node.children):
        if child.tag in GAZEBO.warned:
            _note(child, unsupported)
        elif child.tag not in GAZEBO.inert | GAZEBO.honoured:
            pending.append(child)


def _note(node: Node, unsupported: Unsupported) -> None:
    feature = _FEATURES[node.tag]
    words = (word for part in node.walk() for word in part.attributes.get("value", part.text).lower().split())
    if feature.idle is None or any(_number(word) != feature.idle for word in words):
        unsupported.add(feature.name, node.source, feature.hint)


def _number(word: str) -> float | None:
    try:
        return int(word, 16) if word.startswith("0x") else float(_TRUTHS.get(word, word))
    except ValueError:
        return None
