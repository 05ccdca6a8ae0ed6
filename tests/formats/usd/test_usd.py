"""USD stages, against values worked out from the UsdPhysics schema and against the same robot as a URDF."""

import math
import pickle

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pxr import Sdf, UsdUtils

import robosim
from robosim.model.core import description_of
from robosim.model.kinematics import link_poses
from support.usd_samples import INERTIA, SI, at, body, collider, joint, pendulum, prim, stage


def test_a_stage_in_centimetres_grams_and_y_up_is_its_urdf():
    inertia = INERTIA.format(2000, (1e6, 2e6, 2.5e6), 50)
    limits = "float physics:lowerLimit = -90; float physics:upperLimit = 45; float physxJoint:maxJointVelocity = 180"
    drive = "float drive:angular:physics:maxForce = 3e7"
    text = stage(
        body("base", mass=inertia),
        body("arm", at(y=100), mass=inertia),
        joint("Fixed", "root_joint", None, "base"),
        joint(
            "Revolute",
            "j",
            "base",
            "arm",
            'token physics:axis = "Z"; point3f physics:localPos0 = (0, 100, 0)',
            limits,
            drive,
        ),
        units='metersPerUnit = 0.01; kilogramsPerUnit = 0.001; upAxis = "Y"',
    )
    inertial = '<inertial><origin xyz="0.5 0 0"/><mass value="2"/>'
    inertial += '<inertia ixx=".1" iyy=".2" izz=".25" ixy="0" ixz="0" iyz="0"/></inertial>'
    urdf = f"""<robot name="r"><link name="base">{inertial}</link><link name="arm">{inertial}</link>
    <joint name="j" type="revolute"><parent link="base"/><child link="arm"/><origin xyz="0 1 0"/><axis xyz="0 0 1"/>
    <limit lower="{-math.pi / 2}" upper="{math.pi / 4}" effort="3" velocity="{math.pi}"/></joint></robot>"""
    upright = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1.0]])
    wanted = robosim.loads('<mujoco><worldbody><geom size="1"/></worldbody></mujoco>').attach(
        robosim.loads(urdf), None, upright
    )

    robot = robosim.loads(text)

    assert robosim.diff(robot, wanted).differences == ()
    assert link_poses(robot, [0.3]) == pytest.approx(link_poses(wanted, [0.3]))
    assert robot.warnings == ()


def test_a_joint_rests_where_the_stage_draws_its_body():
    turned = at(z=1, more="float xformOp:rotateX = 30; ", order=', "xformOp:rotateX"')
    robot = robosim.loads(pendulum().replace(at(z=1), turned))

    assert robot.rest_pose == pytest.approx([math.radians(30)])
    assert link_poses(robot, [0.0])[0][:3, :3] == pytest.approx(np.eye(3))


def test_a_scaled_body_scales_its_joint_frames_and_colliders():
    scaled = at(more="float3 xformOp:scale = (1, 2, 3); ", order=', "xformOp:scale"')
    brick = prim("Cube", "brick", "double size = 0.1", scaled, schemas=("PhysicsRigidBodyAPI", "PhysicsCollisionAPI"))
    frames = "point3f physics:localPos0 = (0, 0, 3); point3f physics:localPos1 = (0, 0, 1)"

    robot = robosim.loads(stage(brick, joint("Revolute", "j", None, "brick", frames)))

    assert robot.links[0].collisions[0].size == pytest.approx((0.05, 0.1, 0.15))
    assert (robot.mass, robot.links[0].inertia[2, 2]) == pytest.approx((6, 6 * 0.05 / 12))
    assert (robot.joint("j").joint_from_child_link[2, 3], robot.warnings) == (pytest.approx(-3), ())


@pytest.mark.parametrize(
    ("kind", "inside", "extent"),
    [
        ("Sphere", "double radius = 2", (4, 4, 4)),
        ("Capsule", 'double radius = 1; double height = 3; uniform token axis = "X"', (5, 2, 2)),
        ("Cylinder", 'double height = 3; uniform token axis = "Y"', (2, 3, 2)),
        ("Cone", "double height = 3", (2, 2, 3)),
        (
            "Mesh",
            "point3f[] points = [(0,0,0), (1,0,0), (1,2,0), (0,2,3)]; "
            "int[] faceVertexCounts = [4]; int[] faceVertexIndices = [0,1,2,3]",
            (1, 2, 3),
        ),
    ],
)
def test_colliders_have_their_size(kind, inside, extent):
    robot = pickle.loads(pickle.dumps(robosim.loads(stage(body("b", collider(kind, "c", inside))))))

    assert robot.links[0].collision_mesh.extents == pytest.approx(extent)


def test_mass_and_friction_come_from_the_collider_and_its_material():
    rubber = "float physics:dynamicFriction = 0.7; float physics:restitution = 0.2; float physics:density = 10"
    bound = collider("Cube", "a", "rel material:binding:physics = </r/rubber>", 'uniform token purpose = "guide"')
    heavy = collider("Sphere", "b", "float physics:mass = 20", at(x=5), schemas=["PhysicsMassAPI"])

    (link,) = robosim.loads(
        stage(body("b", bound, heavy, mass=""), prim("Material", "rubber", rubber, schemas=["PhysicsMaterialAPI"]))
    ).links

    surface = link.collisions[0].surface
    assert (link.mass, link.center_of_mass[0]) == pytest.approx((100, 1))
    assert (surface.friction[0], surface.restitution, [shape.name for shape in link.visuals]) == (0.7, 0.2, ["b"])


def test_a_drive_holds_its_target_with_gains_given_by_the_degree():
    gains = "".join(
        f"float drive:angular:physics:{name} = {x}; "
        for name, x in (("stiffness", 10), ("damping", 1), ("targetPosition", 20))
    )
    robot = robosim.loads(pendulum(gains[:-2], "float physxJoint:armature = 0.3", schemas=["PhysicsDriveAPI:angular"]))
    sim = robosim.Simulation(robot)
    sim.ctrl = robot.keyframes["initial"].ctrl
    sim.step(2000)

    assert robot.actuator("pivot").bias == pytest.approx((0, -math.degrees(10), -math.degrees(1)))
    assert (sim.q[0], robot.joint("pivot").armature) == pytest.approx((math.radians(20), 0.3), abs=1e-4)
    assert ["keyframe 'initial'" in warning.message for warning in robot.warnings] == [True]


def test_an_acceleration_drive_is_scaled_by_the_inertia():
    drive = 'float drive:angular:physics:stiffness = 100; uniform token drive:angular:physics:type = "acceleration"'

    assert robosim.loads(pendulum(drive, schemas=["PhysicsDriveAPI:angular"])).actuators[0].gain[0] == pytest.approx(10)


@pytest.mark.parametrize(
    ("schema", "rule"),
    [
        (
            "NewtonMimicAPI",
            "rel newton:mimicJoint = </r/pivot>; float newton:mimicCoef0 = 90; float newton:mimicCoef1 = 2",
        ),
        (
            "PhysxMimicJointAPI:rotX",
            "rel physxMimicJoint:rotX:referenceJoint = </r/pivot>; float physxMimicJoint:rotX:offset = -90; "
            "float physxMimicJoint:rotX:gearing = -2",
        ),
    ],
)
def test_mimics(schema, rule):
    robot = robosim.loads(
        pendulum(extra=body("jaw", at(z=1)) + joint("Revolute", "curl", "bob", "jaw", rule, schemas=[schema]))
    )

    assert robot.configuration({"pivot": 0.1}) == pytest.approx([0.1, 0.2 + math.pi / 2])


def test_the_excluded_joint_is_the_cycle():
    def hinge(name, parent, child, on_parent, on_child="0, 0, 0", *more):
        frames = f"point3f physics:localPos0 = ({on_parent}); point3f physics:localPos1 = ({on_child})"
        return joint("Revolute", name, parent, child, 'token physics:axis = "Y"', frames, *more)

    bars = body("left"), body("top", at(z=-1)), body("right", at(x=2))
    cut = hinge("b", "left", "top", "0, 0, -1", "0, 0, 0", "bool physics:excludeFromArticulation = 1")
    others = (
        hinge("a", None, "left", "0, 0, 0"),
        hinge("c", None, "right", "2, 0, 0"),
        hinge("d", "top", "right", "2, 0, 0", "0, 0, -1"),
    )

    robot = robosim.loads(stage(*bars, cut, *others))

    assert (robot.shape.joint_names, robot.warnings) == (("a", "c", "d", "b"), ())
    assert robosim.assemble(robot, {"a": 0.3}) == pytest.approx([0.3, 0.3, 0.3])


def test_a_general_joint_moves_on_its_unlocked_axes():
    def locked(*words):
        return "; ".join(f"float limit:{word}:physics:low = 1; float limit:{word}:physics:high = -1" for word in words)

    ball = robosim.loads(pendulum(locked("transX", "transY", "transZ"), kind=""))
    two = robosim.loads(
        pendulum(locked("transX", "transY", "rotX", "rotY"), "float limit:rotZ:physics:high = 90", kind="")
    )

    assert ball.joint("pivot").type.value == "spherical"
    assert [(j.name, j.upper) for j in two.joints] == [("pivot_transZ", math.inf), ("pivot_rotZ", math.pi / 2)]


def test_filters_gravity_and_the_step():
    scene = "vector3f physics:gravityDirection = (2, 0, 0); float physics:gravityMagnitude = 3; "
    scene += "uint physxScene:timeStepsPerSecond = 200"
    filtered = body(
        "a", "rel physics:filteredPairs = </r/b>", collider("Cube", "c"), schemas=["PhysicsFilteredPairsAPI"]
    )
    members = "rel collection:colliders:includes = [</r/b>, </r/floor>]; rel physics:filteredGroups = </r/g>"

    robot = robosim.loads(
        stage(
            filtered,
            body("b", collider("Cube", "c")),
            collider("Plane", "floor"),
            prim("PhysicsScene", "s", scene),
            prim("PhysicsCollisionGroup", "g", members),
        )
    )

    description = description_of(robot)
    assert {frozenset(pair) for pair in description.excluded_contacts} == {frozenset("ab")}
    assert robosim.Simulation(robot).ignored_pairs() == {("a", "b"): "excluded", ("world", "b"): "masked"}
    assert (description.options.gravity, description.options.timestep, robot.nv) == ((3, 0, 0), 0.005, 12)


@pytest.fixture
def pair(tmp_path):
    """A stage with two instances of a pendulum that lies in a payload."""
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "one.usda").write_text(
        stage(
            body("bob", at(z=1)), joint("Spherical", "pivot", ".", "bob", "point3f physics:localPos0 = (0, 0, 1)")
        ).replace("/r/.", "/r")
    )
    copies = (
        prim("Xform", name, at(x=x), metadata="instanceable = true; payload = @parts/one.usda@")
        for x, name in enumerate("ab")
    )
    (tmp_path / "pair.usda").write_text(stage(*copies))
    return tmp_path / "pair.usda"


@pytest.mark.parametrize("suffix", [".usda", ".usd", ".usdc", ".usdz"])
def test_payloads_and_instances_in_every_kind_of_file(pair, suffix):
    file = pair.with_suffix(suffix)
    if suffix == ".usdz":
        UsdUtils.CreateNewUsdzPackage(str(pair), str(file))
        (pair.parent / "parts" / "one.usda").unlink()
    elif suffix != ".usda":
        Sdf.Layer.OpenAsAnonymous(str(pair)).Export(str(file))

    robot = robosim.load(file)

    assert (robot.shape.link_names, robot.nv, robot.warnings) == (("a::bob", "b::bob"), 6, ())
    assert robot.shape.root_from_links_at_rest[:, :3, 3].tolist() == [[0, 0, 1], [1, 0, 1]]


def test_a_changed_layer_is_read_again_and_a_finding_names_it_and_its_prim(pair):
    part = pair.parent / "parts" / "one.usda"
    assert description_of(robosim.load(pair)).files == (str(pair), str(part))
    part.write_text(part.read_text().replace("physics:mass = 2", "physics:mass = nan"))

    finding = next(finding for finding in robosim.validate(pair) if finding.severity == "error")

    assert (finding.code, finding.file, finding.line) == ("VAL002", str(part), 4)
    assert finding.message.startswith("/r/a/bob: physics:mass")


def test_a_remote_reference_is_a_finding_and_a_missing_one_an_error():
    text = pendulum(extra=prim("Xform", "table", metadata="references = @omniverse://server.invalid/table.usd@"))

    (warning,) = robosim.loads(text).warnings

    assert (warning.line, warning.message.startswith("/r/table"), "nothing is fetched" in warning.message) == (
        6,
        True,
        True,
    )
    with pytest.raises(robosim.DescriptionError, match=r"/r/table: the layer 'table\.usd' was not found"):
        robosim.loads(text.replace("omniverse://server.invalid/", ""))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (pendulum(kind="Distance"), "PhysicsDistanceJoint"),
        (pendulum("float physics:breakForce = 5"), "joints that break"),
        (pendulum("float physics:coneAngle0Limit = 5", kind="Spherical"), "cone limits"),
        (pendulum("float physxJoint:jointFriction = 0.1"), "joint frictions"),
        (pendulum(schemas=["PhysxTendonAxisAPI:a"]), "PhysxTendonAxisAPI"),
        (pendulum("point3f physics:localPos1 = (0, 1, 0)"), "do not meet"),
        (pendulum(extra=prim("Xform", "x", metadata="references = </r/none>")), "cannot be composed"),
        (stage(body("b", mass="")), "counts as a ball"),
        (stage(body("b"), units='upAxis = "Z"'), "centimetres"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_what_is_not_simulated_or_is_assumed_is_named(text, words):
    assert [words in warning.message for warning in robosim.loads(text).warnings] == [True]


DOUBLING = "".join(
    prim("Xform", f"p{n + 1}", *(prim("Xform", name, metadata=f"references = </r/p{n}>") for name in "ab"))
    for n in range(40)
)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "not USD"),
        ("version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("PXR-USDC" + "\1" * 200, "USD is"),
        (pendulum().replace("physics:mass =", "physics:mass"), r"usd:4: .*malformed"),
        (pendulum().replace("</r/bob>", "</r/bib>"), "/r/bib, which is not on the stage"),
        (pendulum('token physics:axis = "W"'), "physics:axis"),
        (stage(prim("Cube", "c")), "no prim is a rigid body"),
        (stage(body("b"), units=SI + "; subLayers = [@robot.usd@]"), "including itself"),
        (stage(body("p0"), DOUBLING), "expands to more than"),
        ("#usda 1.0\n" + 'def "a" {\n' * 100_000 + "}\n" * 100_000, "nested more than"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_bad_file_is_refused_with_its_cause(text, words, tmp_path):
    (tmp_path / "robot.usd").write_text(text)

    with pytest.raises(robosim.DescriptionError, match=words):
        robosim.load(tmp_path / "robot.usd")


def test_without_usd_core_one_line_says_what_to_install(monkeypatch):
    monkeypatch.setattr("robosim.diagnostics.find_spec", lambda name: None)

    with pytest.raises(robosim.DescriptionError, match=r"^[^\n]*pip install .usd-core[^\n]*$"):
        robosim.loads(pendulum())


NAMES = [
    "physics:mass",
    "physics:localRot0",
    "physics:localPos1",
    "physics:lowerLimit",
    "physics:axis",
    "newton:inertia",
    "radius",
    "points",
]
VALUES = [
    "float {} = nan",
    "float {} = -inf",
    "float {} = 0",
    'string {} = "x"',
    "quatf {} = (0, 0, 0, 0)",
    "float[] {} = [1, 2]",
    "float3 {} = (1e38, 0, 0)",
]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(VALUES), st.sampled_from(NAMES)), min_size=3, max_size=3))
def test_any_value_loads_or_is_refused_clearly(choices):
    on_body, on_shape, on_joint = (value.format(name) for value, name in choices)
    text = stage(
        body("b", collider("Sphere", "s", on_shape), collider("Mesh", "m", on_shape), mass=on_body),
        joint("Revolute", "j", None, "b", on_joint),
    )
    try:
        robot = robosim.loads(text)
    except robosim.DescriptionError as error:
        assert all(finding.hint for finding in error.findings)
    else:
        assert np.isfinite(link_poses(robot, robot.rest_pose)).all() and math.isfinite(robot.mass)


def test_mjc_softness_makes_a_stage_soft_and_its_limit_gives_as_in_mujoco():
    limits = 'uniform token physics:axis = "Y"; float physics:lowerLimit = -10; float physics:upperLimit = 10'
    robot = robosim.loads(pendulum(limits, "uniform double[] mjc:solreflimit = [0.2]"))
    model = mujoco.MjModel.from_xml_string(
        '<mujoco><worldbody><body><joint axis="0 1 0" range="-10 10" solreflimit="0.2 1"/>'
        '<inertial pos="0.5 0 0" mass="2" diaginertia="0.1 0.2 0.25"/></body></worldbody></mujoco>'
    )
    sim, data = robosim.Simulation(robot), mujoco.MjData(model)
    sim.step(1000)
    mujoco.mj_step(model, data, 1000)
    assert (robot.constraint_model, description_of(robot).options.constraint_model_source.line) == ("soft", 5)
    assert sim.q[0] == pytest.approx(data.qpos[0], abs=1e-5)
    assert sim.q[0] > math.radians(11)
    assert robosim.loads(pendulum(limits)).constraint_model == "rigid"


def test_mjc_softness_of_colliders_and_cycles_and_the_cone():
    ball = collider("Sphere", "ball", "uniform double[] mjc:solimp = [0.5, 0.6]")
    soft = "bool physics:excludeFromArticulation = true; uniform double[] mjc:solref = [0.05, 2]"
    scene = prim("PhysicsScene", "scene", 'uniform token mjc:option:cone = "elliptic"; double mjc:option:impratio = 9')
    robot = robosim.loads(stage(body("bob", ball), joint("Spherical", "pin", None, "bob", soft), scene))
    options = description_of(robot).options
    assert robot.link("bob").collisions[0].surface.solimp == (0.5, 0.6, 0.001, 0.5, 2.0)
    assert (robot.joint("pin").solref, options.cone, options.impratio) == ((0.05, 2.0), "elliptic", 9)
    with pytest.raises(robosim.DescriptionError, match="mjc:solreflimit"):
        robosim.loads(pendulum("uniform double[] mjc:solreflimit = [1, 2, 3]"))
