"""Every field of every record is changed in turn: `diff` sees it, and each writer keeps it or reports it."""

import inspect
import math
import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import robosim
from robosim import CycleKind, Joint, JointType, Link, Robot, ShapeKind, Surface
from robosim.description import Activation, Description, Reference, Waypoint
from robosim.formats.meshes.reader import InlineMesh
from robosim.model.core import description_of
from robosim.schema import declarations, settable
from robosim.spatial import pose_from_rpy

TEXT = """<mujoco model="all"><option timestep="0.002"/>
<asset><mesh name="wedge" vertex="0 0 0  0.1 0 0  0 0.1 0  0 0 0.1"/></asset>
<worldbody>
  <body name="post" pos="0 2 0"><geom name="post" size="0.1" solref="0.01 1"/><site name="hook"/></body>
  <body name="upper" pos="0 0 1"><joint name="hinge" axis="0 1 0" range="-60 60" stiffness="3"/>
    <geom name="upper" type="box" size="0.1 0.2 0.3" contype="2" conaffinity="2"/>
    <site name="pad"/><camera name="eye"/>
    <body name="lower" pos="1 0 0"><joint name="other" axis="0 1 0" range="-90 90" actuatorfrcrange="-9 9"/>
      <geom name="lower" type="mesh" mesh="wedge"/><site name="tip"/>
      <body name="hand" pos="1 0 0"><joint name="ball" type="ball"/><geom name="hand" size="0.1"/></body></body></body>
  <body name="cart" pos="0 1 0"><joint name="slide" type="slide"/><geom name="cart" size="0.1"/></body>
  <body name="toy" pos="0 3 0"><joint name="free" type="free"/><geom name="toy" size="0.1"/></body></worldbody>
<contact><pair geom1="toy" geom2="cart"/></contact>
<tendon><fixed name="belt"><joint joint="other" coef="1"/></fixed>
  <spatial name="rope"><site site="hook"/><site site="tip"/></spatial></tendon>
<equality><joint name="gear" joint1="slide" joint2="other" polycoef="0 2 0 0 0"/></equality>
<actuator><general name="motor" joint="slide" dyntype="filter"/><motor name="jet" site="tip"/></actuator>
<sensor><framepos name="where" objtype="site" objname="pad"/><contact name="feel" data="force" num="2"/></sensor>
<keyframe><key name="home"/></keyframe></mujoco>"""
MOVED = pose_from_rpy((0.1, 0.2, 0.3), (0.3, 0.2, 0.1))
FILES = {"urdf": "robot.urdf", "mjcf": "robot.xml", "sdf": "robot.world"}
EVERYTHING = ("all", "color", "keyframe")


@cache
def sample():
    robot = robosim.loads(TEXT).with_cycle("cart", "post", "hinge", axis=(0, 1, 0), name="pin")
    rated = {field.name: math.copysign(5, field.default) for field in declarations(Joint) if field.if_stated}
    joints = tuple(replace(joint, **rated) if joint.name == "other" else joint for joint in robot.joints)
    return replace(description_of(robot), joints=(*joints[:-1], replace(joints[-1], span=0.1)))


# Where each kind of record is: the field of the description, the element's name, and the way on from there.
PLACES = {
    "description": (),
    "options": ("options",),
    "link": ("links", "upper"),
    "fixed link": ("links", "post"),
    "shape": ("links", "upper", "collisions", "upper"),
    "visual": ("links", "upper", "visuals", "upper"),
    "mesh": ("links", "lower", "collisions", "lower"),
    "surface": ("links", "upper", "collisions", "upper", "surface"),
    **{f"{name} joint": ("joints", name) for name in ("hinge", "ball", "free", "pin")},
    "site": ("sites", "pad"),
    "tendon": ("tendons", "belt"),
    "cable": ("tendons", "rope"),
    "coupling": ("couplings", "gear"),
    "actuator": ("actuators", "motor"),
    "thruster": ("actuators", "jet"),
    "sensor": ("sensors", "where"),
    "contact sensor": ("sensors", "feel"),
    "camera": ("cameras", "eye"),
    "keyframe": ("keyframes", "home"),
    "pair": ("contact_pairs", "toy with cart"),
    "pair's surface": ("contact_pairs", "toy with cart", "surface"),
}
FRAMES = {"parent_link_from_joint": MOVED, "joint_from_child_link": MOVED}
RANGES = {"lower": -0.5, "upper": 0.5, "actuator_range": (-2.0, 3.0)}
# The new value of each field that is no plain number or flag. None: it is tried elsewhere, or cannot change alone.
CHANGES = {
    "description": {
        **dict.fromkeys(("links", "joints", "options")),
        **dict.fromkeys(("tendons", "couplings", "contact_pairs"), ()),
        **dict.fromkeys(
            ("actuators", "sensors", "cameras", "keyframes", "sites"), lambda old: (*old, replace(old[0], name="new"))
        ),
        "world": lambda old: replace(old, collisions=sample().links[0].collisions),
        "excluded_contacts": (("toy", "hand"),),
        "inactive_cycles": lambda _: (replace(sample().joints[-1], name="spare"),),
        "inactive_couplings": lambda _: (replace(sample().couplings[0], name="spare", follower="hinge"),),
    },
    "options": {"gravity": (0.0, 0.0, -1.0), "disabled": frozenset({"limits"})},
    "link": {
        "visuals": (),
        "collisions": (),
        "is_mocap": None,
        **dict.fromkeys(("collision_group", "self_collide")),
        "inertia": lambda old: 2 * old,
    },
    "shape": {
        **dict.fromkeys(("mesh", "rgba", "texture", "surface", "is_concave", "is_concave_if_fixed")),
        **{"kind": ShapeKind.ELLIPSOID, "link_from_shape": MOVED},
    },
    "surface": {
        **dict.fromkeys(("damping", "friction_direction", "friction_across", "friction_frame")),
        **{"condim": 4, "contype": 1, "conaffinity": 1, "stiffness": 1e4},
    },
    "hinge joint": {
        **{"type": JointType.PRISMATIC, "parent": "post", "child": None, "axis": np.array([1.0, 0, 0])},
        **{**dict.fromkeys(("cycle_kind", "solref", "solimp", "span")), "soft_lower": -0.5, **FRAMES, **RANGES},
    },
    "site": {"link": "cart", "link_from_site": MOVED, "kind": ShapeKind.BOX},
    "tendon": {"joints": ("hinge",), "path": None, **RANGES},
    "coupling": {"follower": "hinge", "leader": "hinge", "on_tendons": None},
    "actuator": {
        **{"joint": "hinge", "tendon": None, "site": None, "reference_site": None},
        **dict.fromkeys(("motor", "muscle", "is_input", "link")),
        **{"activation": Activation.INTEGRATOR, "gear": (2.0, 0, 0, 0, 0, 0)},
        **dict.fromkeys(("control_range", "force_range", "activation_range"), (-1.0, 2.0)),
    },
    "sensor": {
        "kind": "framelinvel",
        **dict.fromkeys(("size", "data", "slots")),
        "interval": (0.25, 0.0),
        "subject": Reference("site", "tip"),
        "reference": Reference("site", "tip"),
    },
    "camera": {"link": "cart", "link_from_camera": MOVED, "mode": "track", "target": "toy"},
    "keyframe": {
        **dict.fromkeys(("positions", "velocities"), lambda old: {**old, "hinge": (0.5,)}),
        **dict.fromkeys(("controls", "activations"), lambda old: {**old, "motor": 0.5}),
        "mocap_poses": None,
    },
    "pair": {"friction_across": (0.5, 0.1), "first": "post", "second": "post", "surface": None},
}
# What only another element can show.
FURTHER = {
    "contact sensor": {"data": ("torque",)},
    "fixed link": {"is_mocap": True},
    "visual": {"rgba": (1.0, 0.0, 0.0, 1.0)},
    "mesh": {"is_concave": True, "mesh": lambda old: InlineMesh("wedge", (2.0, 2.0, 2.0), old.points)},
    "cable": {"path": (Waypoint("hook"), Waypoint("pad"))},
    "thruster": {"site": "pad", "reference_site": "hook"},
    "pin joint": {
        "solref": ...,
        "solimp": ...,
        "span": ...,
        "cycle_kind": CycleKind.BALL,
        **dict.fromkeys(("damping", "friction", "stiffness"), 0.5),
    },
    "pair's surface": {"friction": (0.5, 0.1, 0.1), "condim": 4, "restitution": 0.5, "margin": ..., "solref": ...},
}
for place, word in (("ball joint", "spherical"), ("free joint", "free"), ("pin joint", "cycle")):
    named = (field.name for field in declarations(Joint) if word in field.also_on.split())
    FURTHER[place] = FURTHER.get(place, {}) | {name: RANGES.get(name, ...) for name in named}


def record_at(record, path):
    for step in path:
        record = next(e for e in record if e.name == step) if isinstance(record, tuple) else getattr(record, step)
    return record


def changed_at(record, path, value):
    if not path:
        return value
    if isinstance(record, tuple):
        return tuple(changed_at(e, path[1:], value) if e.name == path[0] else e for e in record)
    return replace(record, **{path[0]: changed_at(getattr(record, path[0]), path[1:], value)})


def other_choice(field, old):
    return next((word for word in field.choices.split() if word not in (old, field.default)), field.default)


def another(old):
    if isinstance(old, tuple):
        return tuple(map(another, old))
    if isinstance(old, bool):
        return not old
    return old + 1 if isinstance(old, int) else 0.25 if np.isinf(old).any() else old * 0.5 + 0.25


def cases():
    for place, changes in CHANGES.items():
        for field in declarations(record_at(sample(), PLACES[place])):
            usual = other_choice(field, record_at(sample(), (*PLACES[place], field.name))) if field.choices else ...
            if field.name != "name" and (value := changes.get(field.name, usual)) is not None:
                yield pytest.param(place, field, value, id=f"{place}.{field.name}")
    for place, changes in FURTHER.items():
        for field in declarations(record_at(sample(), PLACES[place])):
            if field.name in changes:
                yield pytest.param(place, field, changes[field.name], id=f"{place}.{field.name}")


def changed_robot(place, field, value):
    path = (*PLACES[place], field.name)
    old = record_at(sample(), path)
    return Robot(changed_at(sample(), path, another(old) if value is ... else value(old) if callable(value) else value))


def differences(first, second):
    result = robosim.diff(first, second, select=EVERYTHING)
    return {(d.kind, d.element, d.quantity) for d in result.differences} | set(result.not_compared)


def written(robot, path):
    losses = {finding.message for finding in robosim.save(robot, path)}
    again = robosim.load(path, soft_contacts=True)
    return losses, again, differences(robot, again)


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    return {word: written(Robot(sample()), tmp_path_factory.mktemp(word) / file) for word, file in FILES.items()}


def test_every_kind_of_record_is_tried():
    elements = (getattr(sample(), field.name) for field in declarations(Description))
    tried = {type(record_at(sample(), PLACES[place])) for place in CHANGES}

    assert {type(some[0]) for some in elements if isinstance(some, tuple) and some} <= tried


@pytest.mark.parametrize(("place", "field", "value"), list(cases()))
def test_a_change_is_seen_and_is_kept_or_reported(place, field, value, before, tmp_path):
    robot = changed_robot(place, field, value)
    assert differences(Robot(sample()), robot)
    assert not differences(pickle.loads(pickle.dumps(robot)), robot)

    lists = {own.name: own for own in declarations(Description)}
    whole = lists[(*PLACES[place], field.name)[0]]
    for word, file in FILES.items():
        if word in whole.formats and word in field.formats:
            (losses, again, gaps), (old_losses, old_again, old_gaps) = written(robot, tmp_path / file), before[word]
            is_kept = gaps <= old_gaps and differences(old_again, again)
            assert is_kept or losses - old_losses, (word, gaps - old_gaps)
        elif value is not field.default:
            label = (field if word in whole.formats else whole).label
            assert any(f"has no {label}" in finding.message for finding in robosim.save(robot, tmp_path / file)), word


@pytest.mark.parametrize(("keyword", "field"), settable(Joint).items())
def test_with_joints_sets_a_declared_field_within_its_bounds(keyword, field):
    arm, value = robosim.load("arm"), True if field.default is False else 0.25

    assert getattr(arm.with_joints("elbow", **{keyword: value}).joint("elbow"), field.name) == value
    assert keyword in inspect.signature(arm.with_joints).parameters
    if field.bounds[0] == 0:
        with pytest.raises(ValueError, match=f"{keyword} must be at least 0"):
            arm.with_joints("elbow", **{keyword: -1.0})


def test_with_links_offers_the_fields_of_links_and_surfaces_and_no_others():
    arm = robosim.load("arm")

    assert {*inspect.signature(arm.with_links).parameters} == {"links", *settable(Link, Surface)}
    assert arm.with_links("hand", margin=0.01).link("hand").collisions[0].surface.margin == 0.01
    with pytest.raises(TypeError, match="did you mean 'friction'"):
        arm.with_links(frction=1.0)
