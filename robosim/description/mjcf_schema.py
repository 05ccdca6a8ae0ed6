"""Every element and attribute of MJCF, in one of three classes. A test holds them against MuJoCo's own schema.

What is `honoured` has MuJoCo's meaning. What is `inert` has no effect on physics: it is drawn, or tunes MuJoCo's
solver. What is `warned` gets a warning where it would change the motion. A few names are those of older releases.
"""

from typing import NamedTuple

from robosim.description.sensing import SENSOR_KINDS


class Classes(NamedTuple):
    """An element's attributes by class, and the tags that it may hold."""

    honoured: frozenset[str]
    inert: frozenset[str]
    warned: frozenset[str]
    children: frozenset[str]

    @property
    def attributes(self) -> frozenset[str]:
        """All of them."""
        return self.honoured | self.inert | self.warned


def _element(*parts: Classes, honoured: str = "", inert: str = "", warned: str = "", children: str = "") -> Classes:
    own = (frozenset(words.split()) for words in (honoured, inert, warned, children))
    return Classes(*(names.union(*shared) for names, *shared in zip(own, *parts, strict=True)))


_OTHER_SENSORS = "tactile user plugin"
# These are of one class, with all that they hold. A key with a slash is a tag under that parent.
INERT_ELEMENTS = frozenset(
    ("size", "statistic", "visual", "custom", "light", "texture", "layer", "skin", "lengthrange")
)
WARNED_ELEMENTS = frozenset(
    (
        *("extension", "plugin", "deformable", "flex", "flexcomp", "flexvert", "flexstrain", "composite"),
        *("equality/distance", "orientation"),
        *(f"sensor/{kind}" for kind in _OTHER_SENSORS.split()),
    )
)

_PLACED = _element(honoured="pos quat axisangle euler xyaxes zaxis")
_SOFT = _element(honoured="solref solimp")
_LIMITED = _element(
    honoured="name class limited range stiffness damping frictionloss actuatorfrclimited actuatorfrcrange margin "
    "solreflimit solimplimit solreffriction solimpfriction",
    inert="group user",
    warned="springyield",
)
_TENDON = _element(_LIMITED, honoured="springlength", inert="tensionref material rgba width", warned="armature")
_EQUALITY = _element(_SOFT, honoured="name class active")
_SENSOR = _element(honoured="name cutoff delay interval interp nsample", inert="noise user")
_MEASURED = {"frame": "objtype objname reftype refname", "link": "body"}
_MEASURED["shapes"] = "geom1 geom2 body1 body2 site1 site2"
_ACTUATOR = _element(
    honoured="name class group ctrllimited ctrlrange forcelimited forcerange gear armature damping joint "
    "jointinparent tendon site refsite delay interp nsample lengthrange",
    inert="user",
    warned="cranksite slidersite cranklength",
)
_SERVO = _element(_ACTUATOR, honoured="kp kv dampratio inheritrange")
_ACTUATORS = "general motor position velocity intvelocity damper cylinder muscle adhesion orientation pid dcmotor"
_IN_BODY = _element(
    children="body inertial joint freejoint geom site camera light frame replicate attach plugin composite flexcomp "
    "include"
)

ELEMENTS = {
    "mujoco": _element(
        honoured="model",
        children="compiler option size statistic visual default extension asset worldbody deformable contact tendon "
        "equality actuator sensor custom keyframe include",
    ),
    "compiler": _element(
        honoured="angle assetdir autolimits balanceinertia boundinertia boundmass conflict coordinate eulerseq fitaabb "
        "inertiafromgeom inertiagrouprange meshdir settotalmass strippath texturedir",
        inert="convexhull discardvisual fusestatic passthrough savecanonical savecompiled saveinertial usethread",
        warned="alignfree exactmeshinertia",
        children="lengthrange",
    ),
    "option": _element(
        honoured="actuatorgroupdisable gravity timestep density viscosity wind magnetic cone impratio fricmix solmix "
        "integrator noslip_iterations o_friction o_margin o_solimp o_solref",
        inert="apirate ccd_iterations ccd_tolerance iterations jacobian ls_iterations ls_tolerance "
        "mpr_iterations mpr_tolerance noslip_tolerance sdf_initpoints sdf_iterations sleep_tolerance solver tolerance",
        warned="collision",
        children="flag",
    ),
    "flag": _element(
        honoured="actuation clampctrl constraint contact damper equality filterparent frictionloss gravity limit "
        "passive spring override refsafe eulerdamp",
        inert="autoreset diagexact energy fwdinv invdiscrete ipc island midphase multiccd nativeccd "
        "primalnoslip sensor sensornoise speculative warmstart",
        warned="sleep",
    ),
    "default": _element(
        honoured="class",
        children=f"default mesh texture material joint geom site camera light flex pair equality tendon {_ACTUATORS}",
    ),
    "default/equality": _EQUALITY,
    "default/tendon": _TENDON,
    "asset": _element(children="mesh hfield skin texture material model"),
    "model": _element(honoured="name file", inert="content_type"),
    "mesh": _element(
        honoured="name class file vertex face inertia refpos refquat scale",
        inert="content_type facetexcoord material normal smoothnormal texcoord",
        warned="builtin params maxhullvert",
        children="plugin",
    ),
    "material": _element(
        honoured="name class",
        inert="emission metallic reflectance rgba roughness shininess specular texrepeat texture texuniform",
        children="layer",
    ),
    "worldbody": _IN_BODY,
    "body": _element(
        _PLACED, _IN_BODY, honoured="name childclass gravcomp mocap", inert="fuse simple user", warned="sleep"
    ),
    "frame": _element(_PLACED, _IN_BODY, honoured="name childclass class"),
    "replicate": _element(_IN_BODY, honoured="count offset euler sep childclass", inert="prefix"),
    "attach": _element(honoured="body frame model prefix"),
    "inertial": _element(_PLACED, honoured="mass diaginertia fullinertia"),
    "joint": _element(_LIMITED, honoured="type pos axis ref springref springdamper armature actuatorgravcomp"),
    "freejoint": _element(honoured="name", inert="group", warned="align"),
    "geom": _element(
        _PLACED,
        _SOFT,
        honoured="name class type size fromto mesh fitscale mass density shellinertia group contype conaffinity condim "
        "priority friction margin gap hfield surfacevel",
        inert="castshadow fluidcoef material rgba solmix user",
        warned="adhesion fluidshape",
        children="plugin",
    ),
    "site": _element(_PLACED, honoured="name class fromto size type", inert="group material mesh rgba user"),
    "camera": _element(
        _PLACED,
        honoured="name class mode target fovy projection orthographic focal focalpixel sensorsize resolution "
        "principal principalpixel",
        inert="distortion ipd output user",
    ),
    "hfield": _element(honoured="name file content_type nrow ncol size elevation"),
    "contact": _element(children="pair exclude"),
    "pair": _element(
        _SOFT, honoured="name class geom1 geom2 condim friction margin gap solreffriction", warned="adhesion"
    ),
    "exclude": _element(honoured="body1 body2", inert="name"),
    "tendon": _element(children="fixed spatial"),
    "fixed": _element(_TENDON, children="joint"),
    "spatial": _element(_TENDON, children="site geom pulley"),
    "spatial/site": _element(honoured="site", warned="capstan"),
    "spatial/geom": _element(honoured="geom sidesite", warned="capstan turns"),
    "pulley": _element(honoured="divisor"),
    "fixed/joint": _element(honoured="joint coef"),
    "equality": _element(children="connect weld joint tendon flex flexvert flexstrain distance"),
    "connect": _element(_EQUALITY, honoured="anchor body1 body2 site1 site2"),
    "weld": _element(_EQUALITY, honoured="anchor body1 body2 site1 site2 relpose torquescale"),
    "equality/joint": _element(_EQUALITY, honoured="joint1 joint2 polycoef"),
    "equality/tendon": _element(_EQUALITY, honoured="tendon1 tendon2 polycoef"),
    "actuator": _element(children=f"{_ACTUATORS} plugin"),
    "general": _element(
        _ACTUATOR,
        honoured="actearly actlimited actrange biasprm biastype dynprm dyntype gainprm gaintype inheritrange body",
        inert="actdim ffrange input velrange",
    ),
    "motor": _ACTUATOR,
    "position": _element(_SERVO, honoured="timeconst"),
    "velocity": _element(_ACTUATOR, honoured="kv"),
    "intvelocity": _element(_SERVO, honoured="actlimited actrange"),
    "damper": _element(_ACTUATOR, honoured="kv"),
    "cylinder": _element(_ACTUATOR, honoured="area bias diameter timeconst"),
    "adhesion": _element(_ACTUATOR, honoured="body gain"),
    "muscle": _element(_ACTUATOR, honoured="timeconst tausmooth range force scale lmin lmax vmax fpmax fvmax"),
    "pid": _element(_SERVO, honoured="ki imax slewmax input posrange velrange ffrange"),
    "dcmotor": _element(
        _ACTUATOR, honoured="motorconst resistance nominal saturation inductance cogging controller thermal lugre input"
    ),
    "sensor": _element(children=" ".join((*SENSOR_KINDS, _OTHER_SENSORS))),
    **{
        f"sensor/{kind}": _element(_SENSOR, honoured=_MEASURED.get(of, of)) for kind, (_, of, _) in SENSOR_KINDS.items()
    },
    "sensor/contact": _element(_SENSOR, honoured="body1 body2 data geom1 geom2 num reduce site subtree1 subtree2"),
    "sensor/rangefinder": _element(_SENSOR, honoured="site camera data"),
    "sensor/camprojection": _element(_SENSOR, honoured="site camera"),
    "sensor/insidesite": _element(_SENSOR, honoured="site objtype objname", warned="enclosed"),
    "keyframe": _element(children="key"),
    "key": _element(honoured="name time qpos qvel act ctrl mpos mquat", warned="plastic"),
}
