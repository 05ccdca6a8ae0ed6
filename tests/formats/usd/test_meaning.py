"""What touches what in a stage, what it weighs and how it starts, against closed forms, OpenUSD and MuJoCo."""

import math
import re

import mujoco
import numpy as np
import pytest
from pxr import Gf, Sdf, Usd, UsdPhysics
from scipy.spatial.transform import Rotation

import robosim
from robosim.formats.usd.schema import HONOURED, INERT, WARNED
from robosim.model.kinematics import link_poses
from robosim_cli.robot_record import record_of
from support.usd_samples import at, body, collider, joint, pendulum, prim, stage

BALL = collider("Sphere", "ball", "double radius = 0.1")
CENTRED = "float physics:mass = 1; float3 physics:diagonalInertia = (1, 1, 1); point3f physics:centerOfMass = (0, 0, 0)"


def height_after(text, name):
    sim = robosim.Simulation(robosim.loads(text))
    sim.step(500)
    return sim.body(name).pose[2, 3]


def turned(x, y, z, rotation):
    *vector, w = rotation.as_quat().tolist()
    return at(x, y, z, f"quatd xformOp:orient = {(w, *vector)}; ", ', "xformOp:orient"')


@pytest.mark.parametrize(
    ("setting", "on_joint", "height"),
    [
        ("", "", 0.2),
        ("", "bool physics:collisionEnabled = true", 0.5),
        ("bool physxArticulation:enabledSelfCollisions = false", "", 0.7 - 9.81 / 8),
        ("bool newton:selfCollisionEnabled = false", "", 0.7 - 9.81 / 8),
    ],
)
def test_a_tree_collides_with_itself_but_for_the_two_bodies_of_a_joint(setting, on_joint, height):
    post = body("post", at(z=0.3), BALL, setting, schemas=["PhysicsArticulationRootAPI"])
    slide = 'token physics:axis = "Z"', "point3f physics:localPos0 = (0, 0, 0.4)", on_joint
    weld = joint("Fixed", "weld", "post", "anvil", "point3f physics:localPos1 = (0, 0, 0.3)")
    joints = joint("Fixed", "bolt", None, "post"), weld, joint("Prismatic", "drop", "post", "hammer", *slide)
    text = stage(post, body("anvil", BALL), body("hammer", at(z=0.7), BALL), *joints)

    assert height_after(text, "hammer") == pytest.approx(height, abs=3e-3)


def group(name, member, *inside):
    return prim("PhysicsCollisionGroup", name, f"rel collection:colliders:includes = </r/{member}>", *inside)


@pytest.mark.parametrize(
    ("pair", "groups"),
    [
        ("rel physics:filteredPairs = </r/shelf>", ""),
        ("", group("a", "b", "rel physics:filteredGroups = </r/s>") + group("s", "shelf")),
        (
            "",
            group("a", "b", "rel physics:filteredGroups = </r/f>; bool physics:invertFilteredGroups = true")
            + group("f", "floor"),
        ),
        (
            "",
            group("a", "b", "rel physics:filteredGroups = </r/e>")
            + group("e", "e", 'string physics:mergeGroup = "m"')
            + group("s", "shelf", 'string physics:mergeGroup = "m"'),
        ),
    ],
    ids=["pair", "group", "inverted", "merged"],
)
def test_a_filter_against_one_static_collider_spares_the_others(pair, groups):
    statics = collider("Plane", "floor"), collider("Plane", "shelf", at(z=0.3))
    falling = body("b", at(z=0.5), BALL, pair, mass=CENTRED, schemas=["PhysicsFilteredPairsAPI"])
    text = stage(*statics, falling, body("c", at(x=2, z=0.5), BALL, mass=CENTRED), groups)

    assert [height_after(text, name) for name in "bc"] == pytest.approx([0.1, 0.4], abs=1e-3)


def test_a_filter_on_one_collider_of_a_body_spares_its_others():
    feeler = "double radius = 0.3; rel physics:filteredPairs = </r/floor>"
    feeler = collider("Sphere", "feeler", feeler, schemas=["PhysicsFilteredPairsAPI"])
    text = stage(collider("Plane", "floor"), body("b", at(z=0.5), BALL, feeler, mass=CENTRED))

    assert height_after(text, "b") == pytest.approx(0.1, abs=1e-3)


@pytest.mark.parametrize(("mode", "friction"), [(None, 0.5), ("min", 0.2), ("multiply", 0.16), ("max", 0.8)])
def test_friction_combines_by_the_mode_and_acts_on_the_initial_velocity(mode, friction):
    def material(name, value, *inside):
        return prim(
            "Material", name, f"float physics:dynamicFriction = {value}", *inside, schemas=["PhysicsMaterialAPI"]
        )

    materials = (
        material("a", 0.8),
        material("b", 0.2, f'token physxMaterial:frictionCombineMode = "{mode}"' * bool(mode)),
    )
    floor = collider("Plane", "floor", "rel material:binding:physics = </r/a>")
    cube = collider("Cube", "c", "double size = 0.2; rel material:binding:physics = </r/b>")
    puck = body("puck", at(z=0.1), "vector3f physics:velocity = (2, 0, 0)", cube, mass=CENTRED)
    sim = robosim.Simulation(robosim.loads(stage(*materials, floor, puck)))
    sim.step(100)

    assert sim.v[0] == pytest.approx(2 - friction * 0.981, abs=5e-3)


def test_initial_velocities_are_those_of_the_centre_of_mass_in_the_bodys_axes():
    moving = "vector3f physics:velocity = (1, 0, 0); vector3f physics:angularVelocity = (0, 0, 180)"
    robot = robosim.loads(stage(body("b", turned(0, 0, 0, Rotation.from_euler("z", 90, True)), moving)))
    expected = [0.5 * math.pi, 1, 0, 0, 0, math.pi]  # The centre lies 0.5 m along the body's x.

    assert robosim.Simulation(robot).v == pytest.approx(expected, abs=1e-9)
    assert robosim.BatchSimulation(robot, 2).v[1] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("word", "extents"), [("boundingCube", (2, 4, 4)), ("boundingSphere", (6, 6, 6))])
def test_bounding_approximations(word, extents):
    mesh = "point3f[] points = [(1,1,1), (3,1,1), (1,5,1), (1,1,5)]; int[] faceVertexCounts = [3, 3]; "
    mesh += f'int[] faceVertexIndices = [0,1,2, 0,1,3]; token physics:approximation = "{word}"'
    (link,) = robosim.loads(stage(body("b", collider("Mesh", "m", mesh)))).links

    assert 2 * np.array(link.collisions[0].size) == pytest.approx(extents)
    assert (link.collisions[0].link_from_shape[:3, 3].tolist(), link.visuals[0].kind.value) == ([2, 3, 3], "mesh")


CENTRE, MOMENTS = "point3f physics:centerOfMass = (0.1, 0, -0.3)", "float3 physics:diagonalInertia = (0.1, 0.2, 0.25)"


@pytest.mark.parametrize(
    ("of_body", "of_collider"),
    [("", CENTRE), ("", MOMENTS), ("", f"{CENTRE}; {MOMENTS}"), (CENTRE, ""), ("float physics:mass = 2", MOMENTS)],
)
def test_mass_properties_are_those_of_openusd(of_body, of_collider):
    places = {"a": (0, 0, 0), "b": (0, 2, 1)}
    cubes = (
        collider("Cube", name, "double size = 1; float physics:mass = 3", at(*place), extra, schemas=["PhysicsMassAPI"])
        for (name, place), extra in zip(places.items(), ("", of_collider), strict=True)
    )
    text, layer = stage(body("body", *cubes, mass=of_body)), Sdf.Layer.CreateAnonymous(".usda")
    layer.ImportFromString(text)
    theirs = Usd.Stage.Open(layer)

    def unit_cube(cube):
        facts = UsdPhysics.RigidBodyAPI.MassInformation()
        facts.volume, facts.inertia, facts.centerOfMass = 1.0, Gf.Matrix3f(1 / 6), Gf.Vec3f(0)
        facts.localPos, facts.localRot = Gf.Vec3f(*places[cube.GetName()]), Gf.Quatf(1)
        return facts

    mass, moments, centre, _ = UsdPhysics.RigidBodyAPI(theirs.GetPrimAtPath("/r/body")).ComputeMassProperties(unit_cube)
    (link,) = robosim.loads(text).links

    assert [link.mass, *link.center_of_mass] == pytest.approx([mass, *centre], abs=1e-5)
    assert np.linalg.eigvalsh(link.inertia) == pytest.approx(sorted(moments), abs=1e-4)


@pytest.mark.parametrize("free", ["transX rotX", "transY transZ", "rotX rotZ", "rotY rotZ", "transZ rotX rotY rotZ"])
@pytest.mark.parametrize("is_limited", [False, True])
def test_a_joint_of_several_axes_starts_where_it_is_drawn_and_counts_from_its_frames(free, is_limited):
    words = ["transX", "transY", "transZ", "rotX", "rotY", "rotZ"]
    drawn = {word: value * (word in free) for word, value in zip(words, (0.1, 0.2, 0.3, 0.4, -0.5, 2.6), strict=True)}
    bounds = {word: -170 if word in free else 1 for word in words if is_limited or word not in free}
    limits = [
        f"float limit:{w}:physics:low = {low}; float limit:{w}:physics:high = {-low}" for w, low in bounds.items()
    ]
    position, rotation = list(drawn.values())[:3], Rotation.from_euler("XYZ", list(drawn.values())[3:])
    origin = position - rotation.apply((0, 1, 0))
    d6 = joint("", "j", None, "b", "point3f physics:localPos1 = (0, 1, 0)", *limits)

    robot = robosim.loads(stage(body("b", turned(*origin.tolist(), rotation)), d6))
    start = link_poses(robot, robot.rest_pose)[robot.link("b").index]

    assert start[:3] == pytest.approx(np.c_[rotation.as_matrix(), origin]) and robot.warnings == ()
    if robot.nq == robot.nv:
        assert robot.rest_pose == pytest.approx([value for value in drawn.values() if value])
        assert link_poses(robot, np.zeros(robot.nq))[robot.link("b").index, :3, 3] == pytest.approx((0, -1, 0))


RIG = """<mujoco><worldbody><site name="top" pos="0 0 2"/><site name="side" pos="1 0 3"/>
<geom name="drum" size="0.3" pos="0.5 0 1.6" contype="0" conaffinity="0"/><body pos="0 0 1">
<joint name="pivot" axis="0 1 0" springdamper="0.5 0.7"/><inertial pos="0.5 0 0" mass="2" diaginertia="0.1 0.2 0.25"/>
<site name="tip" pos="1 0 0"/></body></worldbody>
<tendon><fixed name="belt" range="-3 3" stiffness="2"><joint joint="pivot" coef="2"/></fixed>
<spatial name="rope" damping="3"><site site="top"/><geom geom="drum" sidesite="side"/><site site="tip"/>
<pulley divisor="2"/><site site="top"/><site site="tip"/></spatial></tendon>
<actuator><position tendon="belt" kp="5" dampratio="1" inheritrange="0.1"/>
<general tendon="rope" dyntype="filter" dynprm="0.05" gear="2"/>
<motor site="tip" gear="0 0 4 0 0 0"/></actuator></mujoco>"""


def test_converted_tendons_and_actuators_act_as_in_mujoco():
    def site(name, *place):
        return prim("Sphere", name, at(*place), schemas=["MjcSiteAPI"])

    def mjc(kind, name, text):
        return prim(kind, name, re.sub(r"(^|; )(\S+) ", r"\1\2 mjc:", text))

    belt = 'token type = "fixed"; rel path = </r/pivot>; double[] path:coef = [2]; double stiffness = 2; '
    rope = "rel path = [</r/top>, </r/drum>, </r/bob/tip>]; int[] path:indices = [0, 1, 2, 0, 2]; double damping = 3; "
    rope += "int[] path:segments = [0, 0, 0, 1, 1]; double[] path:divisors = [1, 2]; rel sideSites = </r/side>; "
    servo = 'rel target = </r/belt>; double[] gainPrm = [5]; double[] biasPrm = [0, -5, 1]; token biasType = "affine"; '
    text = stage(
        site("top", 0, 0, 2) + site("side", 1, 0, 3),
        prim("Sphere", "drum", at(0.5, 0, 1.6), 'double radius = 0.3; token purpose = "guide"'),
        body("bob", at(z=1), site("tip", 1)),
        joint(
            "Revolute",
            "pivot",
            None,
            "bob",
            'token physics:axis = "Y"; point3f physics:localPos0 = (0, 0, 1)',
            "double[] mjc:springdamper = [0.5, 0.7]",
        ),
        mjc("MjcTendon", "belt", belt + "double range:min = -3; double range:max = 3"),
        mjc("MjcTendon", "rope", rope + "int[] sideSites:indices = [-1, 0, -1, -1, -1]"),
        mjc("MjcActuator", "servo", servo + "double inheritRange = 0.1"),
        mjc(
            "MjcActuator",
            "winch",
            'rel target = </r/rope>; token dynType = "filter"; double[] dynPrm = [0.05]; double[] gear = [2]',
        ),
        mjc("MjcActuator", "jet", "rel target = </r/bob/tip>; double[] gear = [0, 0, 4, 0, 0, 0]"),
    )
    sim = robosim.Simulation(robosim.loads(text), dt=1e-4)
    data = mujoco.MjData(model := mujoco.MjModel.from_xml_string(RIG))
    sim.ctrl = data.ctrl = (1.0, -2.0, 0.5)
    model.opt.timestep = 1e-4
    sim.step(3000)
    mujoco.mj_step(model, data, 3000)

    assert sim.robot.warnings == () and abs(data.qpos[0]) > 0.02
    assert sim.q == pytest.approx(data.qpos, abs=2e-4)  # The integrators differ in the first order of the step.


def test_every_attribute_of_usdphysics_is_in_exactly_one_class():
    registry, names = Usd.SchemaRegistry(), set()
    for word in dir(UsdPhysics):
        found = registry.FindConcretePrimDefinition(f"Physics{word}") or registry.FindAppliedAPIPrimDefinition(
            f"Physics{word}"
        )
        names.update(name.replace("__INSTANCE_NAME__", "*") for name in (found.GetPropertyNames() if found else ()))
    names = {name for name in names if "physics:" in name}

    assert len(names) > 40 and [name for name in names if sum(name in c for c in (HONOURED, INERT, WARNED)) != 1] == []


@pytest.mark.parametrize("name", sorted(INERT | WARNED))
def test_what_is_inert_or_warned_of_changes_nothing_and_only_the_latter_warns(name):
    def read(setting):
        kind = "Distance" if "Distance" in name and setting else "Fixed"
        material = prim("Material", "m", "float physics:dynamicFriction = 1", setting, schemas=["PhysicsMaterialAPI"])
        solid = collider("Cube", "c", "rel material:binding:physics = </r/m>", setting)
        rope = joint(kind, "rope", None, "other", setting) if kind == "Distance" else ""
        robot = robosim.loads(pendulum(setting, extra=material + body("other", solid, setting) + rope))
        return re.sub(r"'line': \d+", "", repr(record_of(robot) | {"warnings": None})), len(robot.warnings)

    setting = f'token {name} = "shell"' if name.endswith("massModel") else f"float {name.replace('*', 'angular')} = 3"

    assert read(setting) == (read("")[0], name in WARNED)
