"""The tags and attributes of the XML formats. Elements with no entry, such as `<gazebo>`, may hold anything."""

from typing import NamedTuple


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
    "link": _element("name type", "inertial visual collision contact"),
    "inertial": _element("", "origin mass inertia"),
    "origin": _element("xyz rpy quat_xyzw"),
    "mass": _element("value"),
    "inertia": _element("ixx ixy ixz iyy iyz izz"),
    "visual": _element("name", "origin geometry material"),
    "collision": _element("name", "origin geometry material"),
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
    "collision": _element("name", "pose frame geometry surface density auto_inertia_params laser_retro max_contacts"),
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

_PLACED = "pos quat axisangle euler xyaxes zaxis"
_SOFT = "solref solimp"
_LIMITED = (
    "name class group limited range margin stiffness damping armature frictionloss springyield user "
    "solreflimit solimplimit solreffriction solimpfriction actuatorfrclimited actuatorfrcrange"
)
_TENDON = f"{_LIMITED} springlength tensionref material rgba width"
_EQUALITY = f"name class active {_SOFT}"
_ACTUATOR = (
    "name class group user ctrllimited ctrlrange forcelimited forcerange lengthrange gear armature damping delay "
    "interp nsample joint jointinparent tendon site refsite cranksite slidersite cranklength"
)
_ACTUATORS = "general motor position velocity intvelocity damper cylinder muscle adhesion orientation pid dcmotor"
_IN_BODY = (
    "body inertial joint freejoint geom site camera light frame replicate attach plugin composite flexcomp include"
)

# A key with a slash is a tag that means something else under that parent.
MJCF = {
    "mujoco": _element(
        "model",
        "compiler option size statistic visual default extension asset worldbody deformable contact tendon equality "
        "actuator sensor custom keyframe include",
    ),
    "compiler": _element(
        "alignfree angle assetdir autolimits balanceinertia boundinertia boundmass conflict convexhull coordinate "
        "discardvisual eulerseq exactmeshinertia fitaabb fusestatic inertiafromgeom inertiagrouprange meshdir "
        "passthrough savecanonical savecompiled saveinertial settotalmass strippath texturedir usethread",
        "lengthrange",
    ),
    "option": _element(
        "actuatorgroupdisable apirate ccd_iterations ccd_tolerance collision cone density fricmix gravity impratio "
        "integrator iterations jacobian ls_iterations ls_tolerance magnetic mpr_iterations mpr_tolerance "
        "noslip_iterations noslip_tolerance o_friction o_margin o_solimp o_solref sdf_initpoints sdf_iterations "
        "sleep_tolerance solmix solver timestep tolerance viscosity wind",
        "flag",
    ),
    "flag": _element(
        "actuation autoreset clampctrl constraint contact damper diagexact energy equality eulerdamp filterparent "
        "frictionloss fwdinv gravity invdiscrete ipc island limit midphase multiccd nativeccd override passive "
        "primalnoslip refsafe sensor sensornoise sleep speculative spring warmstart"
    ),
    "default": _element(
        "class", f"default mesh texture material joint geom site camera light flex pair equality tendon {_ACTUATORS}"
    ),
    "default/equality": _element(_EQUALITY),
    "default/tendon": _element(_TENDON),
    "asset": _element("", "mesh hfield skin texture material model"),
    "mesh": _element(
        "builtin class content_type face facetexcoord file inertia material maxhullvert name normal params refpos "
        "refquat scale smoothnormal texcoord vertex",
        "plugin",
    ),
    "material": _element(
        "class emission metallic name reflectance rgba roughness shininess specular texrepeat texture texuniform",
        "layer",
    ),
    "worldbody": _element("", _IN_BODY),
    "body": _element(f"name childclass fuse gravcomp mocap simple sleep user {_PLACED}", _IN_BODY),
    "frame": _element(f"name childclass class {_PLACED}", _IN_BODY),
    "replicate": _element("count offset euler sep childclass prefix", _IN_BODY),
    "attach": _element("body frame model prefix"),
    "inertial": _element(f"mass diaginertia fullinertia {_PLACED}"),
    "joint": _element(f"type pos axis ref springref springdamper actuatorgravcomp {_LIMITED}"),
    "freejoint": _element("name group align"),
    "geom": _element(
        "adhesion castshadow class conaffinity condim contype density fitscale fluidcoef fluidshape friction fromto "
        "gap group hfield margin mass material mesh name priority rgba shellinertia size solmix surfacevel type user "
        f"{_PLACED} {_SOFT}",
        "plugin",
    ),
    "site": _element(f"class fromto group material mesh name rgba size type user {_PLACED}"),
    "contact": _element("", "pair exclude"),
    "pair": _element(f"adhesion class condim friction gap geom1 geom2 margin name solreffriction {_SOFT}"),
    "exclude": _element("name body1 body2"),
    "tendon": _element("", "fixed spatial"),
    "fixed": _element(_TENDON, "joint"),
    "fixed/joint": _element("joint coef"),
    "equality": _element("", "connect weld joint tendon flex flexvert flexstrain distance"),
    "connect": _element(f"anchor body1 body2 site1 site2 {_EQUALITY}"),
    "weld": _element(f"anchor body1 body2 site1 site2 relpose torquescale {_EQUALITY}"),
    "equality/joint": _element(f"joint1 joint2 polycoef {_EQUALITY}"),
    "equality/tendon": _element(f"tendon1 tendon2 polycoef {_EQUALITY}"),
    "actuator": _element("", f"{_ACTUATORS} plugin"),
    "general": _element(
        "actdim actearly actlimited actrange biasprm biastype body dynprm dyntype ffrange gainprm gaintype "
        f"inheritrange input velrange {_ACTUATOR}"
    ),
    "motor": _element(_ACTUATOR),
    "position": _element(f"kp kv dampratio inheritrange timeconst {_ACTUATOR}"),
    "velocity": _element(f"kv {_ACTUATOR}"),
    "intvelocity": _element(f"kp kv dampratio inheritrange actlimited actrange {_ACTUATOR}"),
    "damper": _element(f"kv {_ACTUATOR}"),
    "keyframe": _element("", "key"),
    "key": _element("name time qpos qvel act ctrl mpos mquat plastic"),
}

BY_ROOT = {"robot": URDF, "sdf": SDF, "mujoco": MJCF}
