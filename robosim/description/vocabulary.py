"""The tags and attributes of the XML formats. Elements with no entry, such as `<gazebo>`, may hold anything."""

from typing import NamedTuple

from robosim.description import mjcf_schema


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

_IN_MODEL = "pose frame joint model include plugin"
_AXIS = _element("", "xyz use_parent_model_frame initial_position dynamics limit mimic")
_ROD = _element("", "radius length")

SDF = {
    "sdf": _element("version", "world model actor light"),
    "world": _element(
        "name",
        f"{_IN_MODEL} gravity physics wind light actor state population scene gui audio atmosphere magnetic_field "
        "road spherical_coordinates",
    ),
    "model": _element(
        "name canonical_link placement_frame",
        f"{_IN_MODEL} link static self_collide allow_auto_disable enable_wind gripper model_state",
    ),
    "include": _element("merge", "uri name pose static placement_frame plugin model_state"),
    "frame": _element("name attached_to", "pose"),
    "pose": _element("relative_to frame degrees rotation_format"),
    "link": _element(
        "name",
        "pose frame inertial visual collision gravity self_collide kinematic enable_wind must_be_base_link contact "
        "velocity_decay sensor light battery projector audio_sink audio_source particle_emitter",
    ),
    "inertial": _element("auto", "pose frame mass inertia density auto_inertia_params fluid_added_mass"),
    "inertia": _element("", "ixx ixy ixz iyy iyz izz"),
    "visual": _element(
        "name", "pose frame geometry material transparency cast_shadows laser_retro visibility_flags meta plugin"
    ),
    "collision": _element(
        "name concave", "pose frame geometry surface density auto_inertia_params laser_retro max_contacts"
    ),
    "box": _element("", "size"),
    "sphere": _element("", "radius"),
    "cylinder": _ROD,
    "capsule": _ROD,
    "cone": _ROD,
    "ellipsoid": _element("", "radii"),
    "plane": _element("", "normal size"),
    "mesh": _element("optimization", "uri scale submesh convex_decomposition"),
    "geometry": _element("", "empty box sphere cylinder capsule cone ellipsoid plane mesh polyline heightmap image"),
    "surface": _element("", "friction contact bounce soft_contact"),
    "surface/friction": _element("", "ode bullet torsional"),
    "friction/ode": _element("", "mu mu2 fdir1 slip1 slip2"),
    "joint": _element(
        "name type",
        "pose frame parent child axis axis2 physics sensor gearbox_ratio gearbox_reference_body thread_pitch "
        "screw_thread_pitch",
    ),
    "axis": _AXIS,
    "axis2": _AXIS,
    "xyz": _element("expressed_in"),
    "axis/limit": _element("", "lower upper effort velocity stiffness dissipation"),
    "axis2/limit": _element("", "lower upper effort velocity stiffness dissipation"),
    "dynamics": _element("", "damping friction spring_reference spring_stiffness"),
    "mimic": _element("joint axis", "multiplier offset reference"),
}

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
