"""SDFormat's rules, against poses and motions worked out from the specification."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import robosim
from robosim.model.kinematics import link_poses
from support.sdf_samples import INERTIAL, axis, joint, link, model, parallelogram, sdf, shape, world
from support.urdf_samples import pendulum

BALL = "<sphere><radius>0.1</radius></sphere>"


def X(x=0.0, y=0.0, z=0.0, roll=0.0, pitch=0.0, yaw=0.0):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_euler("xyz", [roll, pitch, yaw]).as_matrix(), (x, y, z)
    return pose


def pose_of(robot, name, **positions):
    return link_poses(robot, robot.configuration(positions))[robot.link(name).index]


def faults(text):
    with pytest.raises(robosim.DescriptionError) as raised:
        robosim.loads(text)
    return [(finding.code, finding.line) for finding in raised.value.findings]


def test_poses_follow_named_frames_in_any_order():
    robot = robosim.loads(
        sdf(
            '<pose degrees="true">0 0 1 0 0 90</pose>',
            link("arm", "0.1 0 0 0 0 0.5", attributes='relative_to="pivot"'),
            joint("pivot", "flange", "arm", inside='<pose relative_to="flange">0 0.2 0 0.3 0 0</pose>' + axis()),
            '<frame name="flange" attached_to="base">'
            '<pose rotation_format="quat_xyzw">0 0 1 0 0.6 0 0.8</pose></frame>',
            link("base", "1 0 0 0.1 0.2 0.3"),
        )
    )

    base = X(z=1, yaw=math.pi / 2) @ X(1, 0, 0, 0.1, 0.2, 0.3)
    flange = X(z=1, pitch=2 * math.asin(0.6))
    arm = base @ flange @ X(y=0.2, roll=0.3) @ X(pitch=0.7) @ X(0.1, yaw=0.5)
    assert pose_of(robot, "arm", pivot=0.7) == pytest.approx(arm)
    assert (robot.sites[0].link, robot.joint("root_joint").child, robot.nv) == ("base", "base", 7)
    assert robot.sites[0].link_from_site == pytest.approx(flange)


@pytest.mark.parametrize(
    ("version", "written", "is_in_model"),
    [
        ("1.4", axis("0 0 1"), True),
        ("1.5", axis("0 0 1"), False),
        ("1.6", axis("0 0 1", "<use_parent_model_frame>1</use_parent_model_frame>"), True),
        ("1.7", '<axis><xyz expressed_in="__model__">0 0 1</xyz></axis>', True),
        ("1.12", "", False),
    ],
)
def test_the_frame_of_an_axis_depends_on_the_version(version, written, is_in_model):
    text = sdf(link("arm", "0 0 0 1.2 0 0"), joint("slide", "world", "arm", "prismatic", written), version=version)

    moved = pose_of(robosim.loads(text), "arm", slide=1.0)[:3, 3]

    assert moved == pytest.approx([0, 0, 1] if is_in_model else [0, -math.sin(1.2), math.cos(1.2)])


def test_a_nested_model_is_scoped_and_placed_by_its_frame():
    tool = model("<pose>0 0 2 0 0 1</pose>", link("palm", "0.5 0 0 0.2 0 0"), link("tip", "0.9 0 0 0 0 0"), name="tool")
    tool = tool.replace('"tool"', '"tool" placement_frame="palm"').replace(
        "</model>", joint("j", "palm", "tip") + "</model>"
    )

    robot = robosim.loads(sdf(link("base"), tool, joint("mount", "base", "tool", "fixed", "")))

    assert robot.shape.link_names == ("base", "tool::palm", "tool::tip")
    assert pose_of(robot, "tool::palm") == pytest.approx(X(z=2, yaw=1))
    assert robot.joint("tool::j").parent == "tool::palm"


def test_a_joint_that_points_at_the_base_keeps_the_meaning_of_its_position():
    parts = link("base"), link("arm", "1 0 0 0 0 0"), joint("hold", "world", "base", "fixed", "")
    limits = "<limit><lower>-1</lower><upper>2</upper></limit>"

    robot = robosim.loads(sdf(*parts, joint("j", "arm", "base", inside=axis(inside=limits))))

    assert np.linalg.inv(pose_of(robot, "arm", j=0.4)) == pytest.approx(X(-1) @ X(pitch=0.4))
    assert (robot.joint("j").lower, robot.joint("j").upper) == (-1, 2)


def test_a_second_parent_closes_a_loop():
    robot = robosim.loads(parallelogram())

    assert [(j.name, j.cycle_kind.value) for j in robot.joints[3:]] == [("shut", "hinge")]
    assert robot.mobility == 1
    assert robosim.assemble(robot, {"a": 0.3}) == pytest.approx([0.3, -0.3, 0.3])


def test_a_loop_is_not_cut_at_a_joint_that_leads_a_mimic():
    follower = link("flag") + joint("wave", "top", "flag", inside=axis(inside='<mimic joint="shut"/>'))

    robot = robosim.loads(parallelogram().replace("</model>", follower + "</model>"))

    assert (robot.joint("shut").nv, len(robot.couplings), len(robot.shape.cycles), robot.warnings) == (1, 1, 1, ())


def test_a_rounded_planar_loop_is_made_true_and_stays_closed():
    robot = robosim.loads(parallelogram().replace("<pose >1 0 0 0 0 0", "<pose >1 0 0 0.000004 0 0"))
    sim = robosim.Simulation(robot)
    sim.step(300)

    assert {warning.code for warning in robot.warnings} == {"VAL003"}
    assert abs(sim.q[0]) > 0.1 and sim.cycle_gap() < 1e-11


def test_a_loop_of_universal_joints_moves_as_a_parallelogram():
    both = axis() + axis("1 0 0", tag="axis2")
    ends = ("a", "world", "left", 0), ("b", "left", "top", 0), ("c", "world", "right", 0), ("d", "right", "top", 1)
    joints = [joint(*end[:3], "universal", f"<pose>{end[3]} 0 0 0 0 0</pose>{both}") for end in ends]
    robot = robosim.loads(sdf(link("left"), link("top", "0.3 0 -0.4 0 0 0"), link("right", "1 0 0 0 0 0"), *joints))
    sim = robosim.Simulation(robot)
    energy = sim.energy()
    sim.step(300)

    assert (robot.nv, len(robot.shape.cycles)) == (7, 1)
    assert sim.q[robot.joint("a").q_index] == pytest.approx(sim.q[robot.joint("c").q_index], abs=0.05)
    assert abs(sim.q[0]) > 0.1 and sim.cycle_gap() < 1e-9 and sim.energy() == pytest.approx(energy, abs=0.05)


def test_a_universal_joint_turns_about_its_first_axis_and_then_its_second():
    inside = "<pose>0 0 1 0 0 0</pose>" + axis("1 0 0") + axis("0 1 0", tag="axis2")

    robot = robosim.loads(sdf(link("arm"), joint("u", "world", "arm", "universal", inside)))

    assert pose_of(robot, "arm", u=0.3, u_axis2=0.5) == pytest.approx(X(z=1) @ X(roll=0.3) @ X(pitch=0.5) @ X(z=-1))


@pytest.mark.parametrize(
    ("pitch", "travel"),
    [("<screw_thread_pitch>0.01</screw_thread_pitch>", 0.01), ("<thread_pitch>100</thread_pitch>", -math.tau / 100)],
)
def test_a_screw_advances_by_its_pitch(pitch, travel):
    robot = robosim.loads(sdf(link("nut"), joint("s", "world", "nut", "screw", axis("0 0 1") + pitch)))

    assert pose_of(robot, "nut", s=math.tau) == pytest.approx(X(z=travel))


def gearbox(second_axis="0 1 0", wheel_parent="case"):
    inside = "<gearbox_reference_body>case</gearbox_reference_body><gearbox_ratio>0.25</gearbox_ratio>"
    inside += axis() + axis(second_axis, tag="axis2")
    hinges = joint("in", "case", "pinion"), joint("out", wheel_parent, "wheel")
    return robosim.loads(
        sdf(*map(link, ("case", "pinion", "wheel")), *hinges, joint("g", "pinion", "wheel", "gearbox", inside))
    )


def test_a_gearbox_couples_the_hinges_of_its_links():
    assert gearbox().configuration({"in": 2.0})[-1] == -0.5
    assert gearbox("0 -1 0").configuration({"in": 2.0})[-1] == 0.5
    assert [(t.joints, t.coefficients) for t in gearbox(wheel_parent="pinion").tendons][1] == (("out", "in"), (1, 1))
    assert [(warning.code, warning.element) for warning in gearbox("1 0 0").warnings] == [("SIM001", "g")]


def test_a_mimic_has_a_reference():
    mimic = '<mimic joint="a"><multiplier>2</multiplier><offset>0.1</offset><reference>0.5</reference></mimic>'
    text = sdf(link("x"), link("y"), joint("a", "world", "x"), joint("b", "x", "y", inside=axis(inside=mimic)))

    assert robosim.loads(text).configuration({"a": 1.5}) == pytest.approx([1.5, 2.1])


def test_limits_and_dynamics():
    limit = "<limit><lower>-1e16</lower><upper>2</upper><effort>-1</effort><velocity>3</velocity></limit>"
    laws = "<damping>4</damping><friction>5</friction>"
    laws += "<spring_stiffness>6</spring_stiffness><spring_reference>7</spring_reference>"

    j = robosim.loads(
        sdf(link("x"), joint("j", "world", "x", inside=axis(inside=f"{limit}<dynamics>{laws}</dynamics>")))
    ).joint("j")

    assert (j.lower, j.upper, j.effort_limit, j.velocity_limit) == (-math.inf, 2, math.inf, 3)
    assert (j.damping, j.friction, j.stiffness, j.spring_rest) == (4, 5, 6, 7)


def test_inertia_is_rotated_defaulted_or_weighed():
    box = shape("<box><size>0.1 0.2 0.3</size></box>", "<density>500</density><pose>1 0 0 0 0 0</pose>")

    robot = robosim.loads(
        sdf(link("given"), link("bare", inside=""), link("auto", inside='<inertial auto="true"/>' + box))
    )

    R, (written, bare, auto) = X(0, 0, 0, 0.1, 0.2, 0.3)[:3, :3], robot.links
    assert written.inertia == pytest.approx(R @ [[0.02, 0.001, 0], [0.001, 0.03, 0], [0, 0, 0.04]] @ R.T)
    assert (bare.mass, bare.inertia.tolist()) == (1, np.eye(3).tolist())
    assert (auto.mass, auto.center_of_mass[0], auto.inertia[2, 2]) == pytest.approx((3, 1, 3 * 0.05 / 12))
    assert [(warning.code, warning.line) for warning in robot.warnings] == [("INE001", 3)]


@pytest.mark.parametrize(
    ("form", "extent"),
    [
        ("<box><size>1 2 3</size></box>", (1, 2, 3)),
        ("<cylinder><radius>1</radius><length>3</length></cylinder>", (2, 2, 3)),
        ("<capsule><radius>1</radius><length>3</length></capsule>", (2, 2, 5)),
        ("<cone><radius>1</radius><length>3</length></cone>", (2, 2, 3)),
        ("<ellipsoid><radii>1 2 3</radii></ellipsoid>", (2, 4, 6)),
        ("<plane><normal>0 1 0</normal><size>4 4</size></plane>", (4, 0, 4)),
        ("<polyline><point>0 0</point><point>2 0</point><point>0 1</point><height>3</height></polyline>", (2, 1, 3)),
    ],
)
def test_shapes_have_their_size(form, extent):
    robot = robosim.loads(sdf(link("x", inside=INERTIAL + shape(form))))

    assert robot.links[0].collision_mesh.extents == pytest.approx(extent)


def test_in_a_world_the_lower_friction_wins():
    def rubbing(form, mu):
        return shape(form, f"<surface><friction><ode><mu>{mu}</mu></ode></friction></surface>")

    floor = model("<static>true</static>", link("floor", inside=rubbing("<plane/>", 100)), name="ground")
    brick = link("brick", "0 0 0.05 0 0 0", "<inertial auto='1'/>" + rubbing("<box><size>1 1 0.1</size></box>", 0.2))
    robot = robosim.loads(world("<physics><max_step_size>0.002</max_step_size></physics>", floor, model(brick)))
    sim = robosim.Simulation(robot)
    sim.v[0] = 2.0
    sim.step(250)

    assert robot.shape.link_names == ("ground::floor", "sample::brick")
    assert sim.v[0] == pytest.approx(2 - 0.2 * 9.8 * 0.5, abs=0.01)


def test_masks_self_collision_and_stiffness():
    contact = "<surface><contact><collide_bitmask>0x06</collide_bitmask><ode><kp>1e5</kp></ode></contact></surface>"
    parts = link("x", inside=INERTIAL + shape(BALL, contact)), link("y", inside=INERTIAL + shape(BALL))
    text = sdf("<self_collide>true</self_collide>", *parts, joint("j", "x", "y"))

    rigid, soft = robosim.loads(text), robosim.loads(text, soft_contacts=True)

    assert [(k.self_collide, k.collisions[0].surface.contype) for k in rigid.links] == [(True, 6), (True, 0xFFFF)]
    assert robosim.Simulation(rigid).ignored_pairs() == {("x", "y"): "neighbours"}
    assert [robot.links[0].collisions[0].surface.stiffness for robot in (rigid, soft)] == [math.inf, 1e5]


@pytest.mark.parametrize(
    ("inside", "words"),
    [
        (shape(BALL, "<surface><friction><ode><slip1>0.1</slip1></ode></friction></surface>"), "slips"),
        ('<sensor name="imu" type="imu"/>', "sensors"),
        ("<velocity_decay><linear>0.1</linear></velocity_decay>", "velocity decays"),
        ("<colision/>", "'collision'"),
        ("<mass>3</mass>", "move it into <inertial>"),
        (shape('<sphere radius="2"/>'), "write it as an element"),
        (shape(BALL, '<origin xyz="1 0 0"/>'), "'pose'"),
    ],
)
def test_what_is_not_used_is_named(inside, words):
    (warning,) = robosim.loads(sdf(link("x", inside=INERTIAL + inside))).warnings

    assert warning.line == 2 and words in str(warning)


@pytest.mark.parametrize(
    ("part", "code"),
    [
        (joint("j", "x", "nothing"), "TRE002"),
        (joint("j", "x", "x"), "TRE006"),
        (joint("j", "world", "x", "hinge"), "VAL002"),
        (joint("j", "world", "x", inside=axis("0 0 0")), "TRE007"),
        (joint("j", "world", "x", inside=axis(inside='<mimic joint="k"/>')), "TRE002"),
        ('<joint name="j" type="fixed"><parent link="world"/><child>x</child></joint>', "VAL001"),
        (link("x"), "TRE001"),
        (link("y", "1 2 3"), "VAL002"),
        (link("y", attributes='relative_to="y"'), "VAL002"),
        (link("y", inside='<inertial><mass value="2"/></inertial>'), "VAL002"),
        ("<static>maybe</static>", "VAL002"),
        ("<include><uri>model://nowhere</uri></include>", "XML001"),
    ],
)
def test_a_fault_is_refused_on_its_line(part, code):
    assert faults(sdf(link("x"), part)) == [(code, 3)]


def test_the_rules_point_at_the_line_of_the_value(tmp_path):
    limit = "\n<limit><lower>1</lower><upper>-1</upper></limit>"
    (tmp_path / "a.sdf").write_text(sdf(link("x"), joint("j", "world", "x", inside=axis(inside=limit))))

    errors = [finding for finding in robosim.validate(tmp_path / "a.sdf") if finding.severity == "error"]

    assert [(finding.code[:3], finding.element, finding.line) for finding in errors] == [("LIM", "j", 4)]


def include(uri, inside=""):
    return f"<include><uri>{uri}</uri>{inside}</include>\n"


def test_includes_are_found_by_name_renamed_and_placed(tmp_path):
    crate = tmp_path / "models" / "crate"
    crate.mkdir(parents=True)
    (crate / "model.config").write_text(
        '<model><sdf version="1.5">old.sdf</sdf><sdf version="1.10">new.sdf</sdf></model>'
    )
    (crate / "new.sdf").write_text(sdf("<pose>0 0 5 0 0 0</pose>", link("box")))
    (tmp_path / "swing.urdf").write_text(pendulum())
    (tmp_path / "yard.world").write_text(
        world(
            include("model://sun"),
            include("https://fuel.example.org/1.0/Someone/models/Ground Plane"),
            include("model://crate"),
            include("models/crate", "<name>fixed</name><static>1</static><pose>1 0 0 0 0 0</pose>"),
            include("swing.urdf", "<name>swing</name><pose>0 2 0 0 0 0</pose>"),
            include("https://fuel.example.org/1.0/Someone/models/Tree"),
        )
    )

    yard = robosim.load(tmp_path / "yard.world", packages={"crate": crate})

    places = {k.name: (pose_of(yard, k.name)[:3, 3].tolist(), yard.joints[k.index].nv) for k in yard.links}
    assert places == {
        "ground_plane::link": ([0, 0, 0], 0),
        "sample::box": ([0, 0, 5], 6),
        "fixed::box": ([1, 0, 0], 0),
        "swing::stand": ([0, 2, 0], 6),
        "swing::bob": ([0, 2, 0], 1),
    }
    assert [(warning.line, "nothing is fetched" in warning.message) for warning in yard.warnings] == [(7, True)]
    assert robosim.load(crate).shape.link_names == ("box",)


def test_a_merged_include_adds_no_scope(tmp_path):
    (tmp_path / "hand.sdf").write_text(sdf(link("palm", "0 0 1 0 0 0")))
    merged = include("hand.sdf", "<pose>1 0 0 0 0 0</pose>").replace("<include", '<include merge="true"')
    (tmp_path / "arm.sdf").write_text(sdf(link("wrist"), merged, joint("j", "wrist", "palm")))

    assert pose_of(robosim.load(tmp_path / "arm.sdf"), "palm") == pytest.approx(X(1, 0, 1))


def test_includes_keep_to_the_limits(tmp_path, monkeypatch):
    monkeypatch.setattr("robosim.formats.input_limits.ELEMENTS", 5_000)
    (tmp_path / "self.sdf").write_text(sdf(include("self.sdf")))
    (tmp_path / "0.sdf").write_text(sdf(link("x")))
    for n in range(1, 30):
        (tmp_path / f"{n}.sdf").write_text(sdf(*(include(f"{n - 1}.sdf", f"<name>{name}</name>") for name in "ab")))

    with pytest.raises(robosim.DescriptionError, match="including itself"):
        robosim.load(tmp_path / "self.sdf")
    with pytest.raises(robosim.DescriptionError, match="expands to more than"):
        robosim.load(tmp_path / "29.sdf")


WORDS = [
    "",
    "world",
    "top",
    "left",
    "shut",
    "__model__",
    "a::b",
    "nan",
    "-1",
    "0 0 0",
    "ball",
    "screw",
    "gearbox",
    "fixed",
]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.data())
def test_a_changed_file_loads_or_is_refused_clearly(data):
    from lxml import etree

    root = etree.fromstring(parallelogram())
    nodes = [node for node in root.iter() if node.tag not in ("ixx", "iyy", "izz", "ixy")]
    for _ in range(3):
        node, word = data.draw(st.sampled_from(nodes)), data.draw(st.sampled_from(WORDS))
        if key := data.draw(st.sampled_from([None, "relative_to", "canonical_link", *node.keys()])):
            node.set(key, word)
        else:
            node.text = word
    try:
        robot = robosim.loads(etree.tostring(root))
    except robosim.DescriptionError as error:
        assert all(finding.line for finding in error.findings)
    else:
        assert np.isfinite(link_poses(robot, robot.rest_pose)).all()
