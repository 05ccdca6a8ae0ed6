"""Every element and attribute of SDFormat 1.4 to 1.12, and Gazebo's tags in a URDF, in one of three classes.

What is `honoured` has Gazebo's meaning. What is `inert` has no effect on the motion, with all that it holds: it is
drawn, heard or sensed, or tunes one engine's solver. What is `warned` gets a warning where it would change the motion.
Attributes start with @. A key with a slash is a tag under that parent.
"""

from typing import NamedTuple


class Classes(NamedTuple):
    """An element's attributes and children, by class."""

    honoured: frozenset[str]
    inert: frozenset[str]
    warned: frozenset[str]


def _element(honoured: str = "", inert: str = "", warned: str = "") -> Classes:
    return Classes(*(frozenset(words.split()) for words in (honoured, inert, warned)))


_IN_MODEL = "@name pose frame joint model include"
_AXIS = _element("xyz use_parent_model_frame dynamics limit mimic", warned="initial_position")
_LIMIT = _element("lower upper effort velocity", "stiffness dissipation")
_ROD = _element("radius length")

ELEMENTS = {
    "sdf": _element("@version world model", "light", "actor"),
    "world": _element(
        f"{_IN_MODEL} gravity physics wind",
        "light scene gui audio atmosphere magnetic_field road spherical_coordinates",
        "plugin actor state population",
    ),
    "wind": _element(warned="linear_velocity"),
    "world/physics": _element(
        "@default max_step_size gravity",
        "@name @type real_time_factor real_time_update_rate max_contacts magnetic_field dart simbody bullet ode",
    ),
    "model": _element(
        f"{_IN_MODEL} @canonical_link @placement_frame link static self_collide",
        "allow_auto_disable enable_wind",
        "plugin gripper model_state",
    ),
    "include": _element("@merge uri name pose static placement_frame", warned="plugin model_state"),
    "frame": _element("@name @attached_to pose"),
    "pose": _element("@relative_to @frame @degrees @rotation_format"),
    "link": _element(
        "@name pose inertial visual collision gravity self_collide kinematic contact velocity_decay",
        "frame enable_wind must_be_base_link light battery projector audio_sink audio_source particle_emitter",
        "sensor",
    ),
    "velocity_decay": _element(warned="linear angular"),
    "inertial": _element("@auto pose mass inertia density", "frame auto_inertia_params", "fluid_added_mass"),
    "inertia": _element("ixx ixy ixz iyy iyz izz"),
    "visual": _element(
        "@name pose geometry material transparency", "frame cast_shadows laser_retro visibility_flags meta plugin"
    ),
    "collision": _element(
        "@name @concave pose geometry surface density", "frame auto_inertia_params laser_retro max_contacts"
    ),
    "geometry": _element("empty box sphere cylinder capsule cone ellipsoid plane mesh polyline heightmap", "", "image"),
    "box": _element("size"),
    "sphere": _element("radius"),
    "cylinder": _ROD,
    "capsule": _ROD,
    "cone": _ROD,
    "ellipsoid": _element("radii"),
    "plane": _element("normal size"),
    "mesh": _element("@optimization uri scale submesh convex_decomposition"),
    "submesh": _element("name center"),
    "convex_decomposition": _element(inert="max_convex_hulls voxel_resolution"),
    "polyline": _element("point height"),
    "heightmap": _element("uri size pos", "texture blend use_terrain_paging sampling"),
    "surface": _element("friction contact bounce", warned="soft_contact"),
    "surface/bounce": _element("restitution_coefficient threshold"),
    "surface/friction": _element("ode bullet torsional"),
    "friction/ode": _element("mu mu2 fdir1", warned="slip1 slip2"),
    "friction/bullet": _element("friction friction2 fdir1", warned="rolling_friction"),
    "torsional": _element("coefficient use_patch_radius patch_radius ode", warned="surface_radius"),
    "torsional/ode": _element(warned="slip"),
    "surface/contact": _element(
        "collide_without_contact collide_bitmask category_bitmask ode",
        "collide_without_contact_bitmask poissons_ratio elastic_modulus bullet",
    ),
    "contact/ode": _element("kp kd", "soft_cfm soft_erp max_vel min_depth"),
    "joint": _element(
        "@name @type pose parent child axis axis2 physics gearbox_ratio gearbox_reference_body thread_pitch "
        "screw_thread_pitch",
        "frame",
        "sensor",
    ),
    "axis": _AXIS,
    "axis2": _AXIS,
    "xyz": _element("@expressed_in"),
    "axis/limit": _LIMIT,
    "axis2/limit": _LIMIT,
    "dynamics": _element("damping friction spring_reference spring_stiffness"),
    "mimic": _element("@joint @axis multiplier offset reference"),
    "joint/physics": _element("simbody ode", "provide_feedback"),
    "physics/simbody": _element("must_be_loop_joint"),
    "physics/ode": _element(
        "suspension",
        "cfm_damping implicit_spring_damper fudge_factor cfm erp limit provide_feedback",
        "bounce max_force velocity",
    ),
    "suspension": _element(inert="erp", warned="cfm"),
}

# In a URDF's <gazebo>. SDFormat's own spellings count too, at any depth, since Gazebo copies them over.
GAZEBO = _element(
    "mu mu1 mu2 fdir1 kp kd selfCollide self_collide springStiffness springReference static joint",
    "material visual sensor plugin projector laserRetro minDepth maxVel maxContacts provideFeedback cfmDamping "
    "implicitSpringDamper stopCfm stopErp stopKp stopKd fudgeFactor disableFixedJointLumping preserveFixedJoint",
    "turnGravityOff gravity dampingFactor velocity_decay kinematic slip1 slip2 restitution_coefficient collide_bitmask "
    "collide_without_contact initial_joint_position link gripper",
)
