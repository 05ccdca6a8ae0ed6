"""The tags and attributes of the XML formats. Elements with no entry, such as `<gazebo>`, may hold anything."""

from typing import NamedTuple

from robosim.description import mjcf_schema, sdf_schema


class Element(NamedTuple):
    """The attributes that an element may have, and the tags that it may hold."""

    attributes: frozenset[str]
    children: frozenset[str]


def _element(attributes: str = "", children: str = "") -> Element:
    return Element(frozenset(attributes.split()), frozenset(children.split()))


URDF = {
    "robot": _element(
        "name version",
        "link joint material transmission gazebo ros2_control sensor mujoco frame loop loop_joint coupling constraint",
    ),
    "link": _element("name type concave", "inertial visual collision contact"),
    "inertial": _element("", "origin mass inertia"),
    "origin": _element("xyz rpy quat_xyzw"),
    "mass": _element("value"),
    "inertia": _element("ixx ixy ixz iyy iyz izz"),
    "visual": _element("name", "origin geometry material"),
    "collision": _element("name concave", "origin geometry material"),
    "geometry": _element("name", "box cylinder sphere capsule ellipsoid plane mesh"),
    "ellipsoid": _element("a b c"),
    "plane": _element("normal"),
    "box": _element("size"),
    "cylinder": _element("radius length"),
    "capsule": _element("radius length"),
    "sphere": _element("radius"),
    "mesh": _element("filename scale"),
    "material": _element("name", "color texture"),
    "color": _element("rgba"),
    "texture": _element("filename"),
    "joint": _element("name type", "origin parent child axis limit dynamics mimic safety_controller calibration"),
    "parent": _element("link"),
    "child": _element("link"),
    "axis": _element("xyz"),
    "limit": _element("lower upper effort velocity acceleration deceleration jerk"),
    "dynamics": _element("damping friction"),
    "mimic": _element("joint multiplier offset"),
    "safety_controller": _element("soft_lower_limit soft_upper_limit k_position k_velocity"),
}


def _of_sdf(classes: sdf_schema.Classes) -> Element:
    words = frozenset[str]().union(*classes)
    return Element(frozenset(w[1:] for w in words if w[0] == "@"), frozenset(w for w in words if w[0] != "@"))


SDF = {tag: _of_sdf(classes) for tag, classes in sdf_schema.ELEMENTS.items()}

# What people write from habit in other formats, and what it would be here.
SYNONYMS = {
    "min": "lower",
    "low": "lower",
    "lower_limit": "lower",
    "max": "upper",
    "high": "upper",
    "upper_limit": "upper",
    "torque": "effort",
    "force": "effort",
    "max_effort": "effort",
    "vel": "velocity",
    "speed": "velocity",
    "max_velocity": "velocity",
    "pos": "xyz",
    "position": "xyz",
    "euler": "rpy",
    "pose": "origin",
    "origin": "pose",
    "mu1": "mu",
    "geom": "geometry",
    "file": "filename",
    "height": "length",
    "limit": "range",
    "limits": "range",
    "xyz": "pos",
    "rpy": "euler",
    "friction": "frictionloss",
}

MJCF = {tag: Element(known.attributes, known.children) for tag, known in mjcf_schema.ELEMENTS.items()}

BY_ROOT = {"robot": URDF, "sdf": SDF, "mujoco": MJCF}
