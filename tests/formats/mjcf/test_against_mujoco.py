"""Each MJCF feature means to us what it means to MuJoCo."""

import importlib.util
from pathlib import Path

import mujoco
import numpy as np
import pytest
import trimesh

import robosim
from robosim.model.kinematics import cycle_frames, link_poses
from robosim.spatial import quaternion_from_rotation
from support.mujoco_records import assert_same_model

ARM = """
<worldbody>
  <body name="a" pos=".1 .2 .3" euler="10 20 30">
    <joint name="ja" axis="0 1 1" range="-40 70" ref="10" springref="25" armature=".02"/>
    <geom name="ga" type="capsule" fromto="0 0 0 .3 .1 0" size=".03"/>
    <body name="b" pos=".3 .1 0">
      <joint name="jb" type="slide" axis="1 0 .2" range="-.1 .3" ref=".05"/>
      <geom name="gb" type="box" size=".04 .05 .06" pos=".02 0 .01"/>
    </body>
  </body>
</worldbody>
<tendon><fixed name="t" range="-1 2"><joint joint="ja" coef=".5"/><joint joint="jb" coef="-2"/></fixed></tendon>
"""
WEDGE = "0 0 0  .5 0 0  .1 .3 0  0 .1 .2  .4 .2 .15"


def body(inside, attributes=""):
    return f'<worldbody><body name="b" {attributes}><joint name="j"/>{inside}</body></worldbody>'


def oriented(form):
    return body(f'<geom name="g" type="box" size=".1 .2 .3" pos="1 2 3" {form}/><site name="s" {form}/>', form)


MODELS = {
    **{
        f"orientation {form}": oriented(form)
        for form in (
            'quat="1 2 -3 4"',
            'axisangle="1 2 3 40"',
            'euler="10 -50 120"',
            'xyaxes="1 2 3 0 1 -1"',
            'zaxis="1 -2 -3"',
            'zaxis="0 0 -1"',
        )
    },
    **{
        f"eulerseq {order}": f'<compiler angle="radian" eulerseq="{order}"/>' + oriented('euler=".3 -1 2"')
        for order in ("zyx", "XYZ", "zXz")
    },
    **{
        f"{kind} {how}": body(f'<geom name="g" type="{kind}" size=".1 .25 .3" {how}/><geom size=".1" pos="1 0 0"/>')
        for kind in ("capsule", "cylinder", "box", "ellipsoid")
        for how in ('density="300"', 'fromto=".1 .2 .3 -.4 .6 .5" mass="2"', 'shellinertia="true"')
        if (kind, how) != ("ellipsoid", 'shellinertia="true"')
    },
    "shell sphere": body('<geom size=".2" shellinertia="true"/>'),
    "full inertia": body('<inertial pos=".1 .2 .3" mass="2" fullinertia="1 1.2 1.4 .1 -.2 .05"/><geom size="1"/>'),
    "turned inertia": body('<inertial pos=".1 0 0" euler="10 20 30" mass="2" diaginertia="1 2 2.5"/>'),
    "geoms override": '<compiler inertiafromgeom="true"/>'
    + body('<inertial pos="0 0 0" mass="2" diaginertia="1 1 1"/><geom size=".1"/>'),
    "group range": '<compiler inertiagrouprange="1 2"/>'
    + body('<geom size=".3"/><geom size=".1" group="2" pos="1 0 0"/><geom size=".2" group="3"/>'),
    "bounds": '<compiler boundmass=".5" boundinertia=".01" balanceinertia="true"/>'
    + body('<inertial pos="0 0 0" mass=".1" diaginertia="0.001 1 3"/><body name="empty"/>'),
    "total mass": '<compiler settotalmass="7"/>' + ARM,
    "last compiler wins": '<compiler angle="radian"/>' + ARM + '<compiler angle="degree"/>',
    "defaults": """
        <default>
          <geom type="box" size=".1 .2 .3" euler="10 20 30" friction=".5 .1 .2"/><joint damping="2" range="-10 20"/>
          <default class="inner">
            <geom size=".5" zaxis="1 1 0" condim="4"/><joint type="slide" armature="3"/>
            <default class="core"><geom contype="6" friction=".9"/></default>
          </default>
        </default>
        <worldbody>
          <body name="free"><freejoint/><geom name="plain"/></body>
          <body name="damped"><joint type="free" limited="false"/><geom name="turned" quat="0 1 0 0"/></body>
          <body name="outer" childclass="inner">
            <joint name="slide"/><joint name="hinge" class="main" limited="false"/><geom name="inner" size=".4 .6"/>
            <frame childclass="core"><geom name="core"/><body name="leaf"><geom name="leaf"/></body></frame>
          </body>
        </worldbody>""",
    "several joints": body(
        '<joint type="slide" axis="1 1 0" pos="1 2 3"/><joint name="ball" type="ball" pos=".1 .2 0" range="0 40"/>'
        '<geom size=".1" pos="0 .3 0"/>',
        'pos="0 1 0" euler="5 6 7" gravcomp=".7"',
    ),
    "frames": body(
        """<frame pos=".1 .2 .3" euler="30 40 50">
             <joint name="k" pos=".2 0 0" axis="1 0 0"/><site name="s" fromto="0 0 0 1 1 0" type="capsule" size=".1"/>
             <frame pos="0 1 0" zaxis="1 0 1">
               <geom name="g" type="capsule" fromto="0 0 0 0 1 1" size=".1"/>
               <body name="first" pos="1 0 0"><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/></body>
             </frame>
           </frame><body name="second"/>"""
    ),
    "inertial in a frame": body(
        '<frame pos="1 0 0" euler="0 30 0"><inertial pos="0 0 1" mass="1" diaginertia="1 2 2.5"/></frame>'
    ),
    "mocap": '<worldbody><body name="target" mocap="true" pos="1 2 3"><geom size=".1"/></body></worldbody>',
    "springdamper": ARM.replace('armature=".02"', 'springdamper=".2 .7"'),
    "joint force range": ARM.replace('armature=".02"', 'actuatorfrcrange="-3 5" frictionloss=".4" stiffness="9"'),
    "tendon springs": ARM
    + """<tendon>
           <fixed name="one" stiffness="3" damping="1" springlength=".2"><joint joint="ja" coef="1"/></fixed>
           <fixed name="two" springlength="-.1 .4"><joint joint="jb" coef="1"/></fixed>
         </tendon>""",
    "shortcuts": ARM
    + """<actuator>
           <motor joint="ja" gear="3" ctrlrange="-1 2" forcerange="-4 5"/>
           <position joint="jb" kp="30" kv="2" timeconst=".05"/>
           <position joint="ja" kp="30" dampratio=".8" gear="2" inheritrange=".9"/>
           <position tendon="t" kp="10" dampratio="1" inheritrange="1"/>
           <velocity jointinparent="ja" kv="4"/>
           <intvelocity joint="ja" kp="5" kv="1" actrange="-1 1"/>
           <intvelocity joint="jb" kp="5" inheritrange="1"/>
           <damper joint="jb" kv="7" ctrlrange="0 1"/>
           <cylinder joint="jb" diameter=".1" timeconst=".3" bias="1 2 3"/>
           <general tendon="t" gaintype="affine" gainprm="1 2 3" biastype="affine" biasprm="4 5 -6"
                    dyntype="filter" dynprm=".2" actrange="0 3"/>
           <general joint="ja" gainprm="2 9" biasprm="1 1 1"/>
         </actuator>
         <keyframe><key name="k" time="2" qpos=".3 .1" qvel="1 2" ctrl="1 2 3 4 5 6 7 8 9 10 11" act="1 2 3 4 5"/>
                   <key name="short" qpos=".4"/></keyframe>""",
    **{
        f"{kind} under a default {default.split()[0]}": f"<default><{default}/></default>"
        + ARM
        + f'<actuator><{kind} joint="ja"/></actuator>'
        for default in (
            'position kp="20" kv="3" ctrlrange="0 2" timeconst=".1" gear="2"',
            'velocity kv="6" ctrlrange="0 1"',
            'general gainprm="7" biastype="affine" biasprm="1 -2 -3" dyntype="filter" dynprm=".4" ctrlrange="0 3"',
            'damper kv="2" ctrlrange="0 1"',
        )
        for kind in ("general", "motor", "position", "velocity", "intvelocity", "damper", "cylinder")
    },
    "nested actuator defaults": """
        <default><position kp="20" dampratio="1"/>
          <default class="soft"><position kp="5" inheritrange="1"/></default>
          <default class="mixed"><general gear="2" forcerange="-1 1"/></default>
        </default>"""
    + ARM
    + """<actuator><position joint="ja" class="soft"/><position joint="jb" kv="4"/><position joint="ja" class="mixed"/>
                   <general joint="jb" class="soft"/></actuator>""",
    "replicate": """
        <worldbody>
          <body name="hub"><joint name="spin"/><geom size=".1"/>
            <replicate count="3" offset="0 0 .2" sep="-">
              <replicate count="10" euler="5 10 36" offset=".1 0 0">
                <body name="petal" pos=".3 0 0"><joint name="flap"/><geom name="g" size=".02"/><site name="s"/></body>
              </replicate>
              <geom size=".05"/>
            </replicate>
          </body>
        </worldbody>
        <tendon><fixed name="t"><joint joint="flap" coef="2"/></fixed></tendon>
        <actuator><motor name="m" joint="flap"/><motor name="spin" joint="spin"/></actuator>""",
    "short keyframe": '<worldbody><body pos="1 2 3"><freejoint/><geom size="1"/></body></worldbody>'
    '<keyframe><key name="k" qpos="4 5" qvel="1 2 3 4"/></keyframe>',
}


@pytest.mark.parametrize("inside", MODELS.values(), ids=MODELS)
def test_feature(inside):
    text = f"<mujoco>{inside}</mujoco>"
    robot = robosim.loads(text)

    assert_same_model(robot, mujoco.MjModel.from_xml_string(text))
    assert not robot.warnings


def test_ellipsoid_shell():
    text = "<mujoco>" + body('<geom type="ellipsoid" size=".1 .25 .3" shellinertia="true"/>') + "</mujoco>"

    # MuJoCo takes a finite difference where we take the derivative.
    assert_same_model(robosim.loads(text), mujoco.MjModel.from_xml_string(text), 1e-4)


@pytest.mark.parametrize("mode", ["legacy", "exact", "convex", "shell"])
@pytest.mark.parametrize("suffix", ["stl", "obj"])
def test_mesh_inertia(tmp_path, mode, suffix):
    (tmp_path / "parts").mkdir()
    ring = trimesh.creation.torus(0.3, 0.1, major_sections=12, minor_sections=7).apply_translation((0.2, 0.1, 0.4))
    ring.export(tmp_path / f"parts/ring.{suffix}")
    path = tmp_path / "model.xml"
    path.write_text(
        f'<mujoco><compiler meshdir="parts"/><asset><mesh file="ring.{suffix}" inertia="{mode}" scale="1 -2 .5" '
        'refpos=".1 0 .2" refquat="2 1 0 1"/></asset>'
        + body('<geom type="mesh" mesh="ring" pos="1 0 0" euler="10 20 30"/>')
        + "</mujoco>"
    )

    assert_same_model(robosim.load(path), mujoco.MjModel.from_xml_path(str(path)), 1e-5)


@pytest.mark.parametrize("kind", ["mesh", "sphere", "capsule", "cylinder", "box", "ellipsoid"])
@pytest.mark.parametrize("to_bounds", ["true", "false"])
def test_inline_mesh_and_fitted_primitives(kind, to_bounds):
    text = (
        f'<mujoco><compiler fitaabb="{to_bounds}"/><asset><mesh name="wedge" vertex="{WEDGE}"/></asset>'
        + body(f'<geom name="g" type="{kind}" mesh="wedge" fitscale="1.2" pos="0 1 0" euler="0 40 0"/>')
        + "</mujoco>"
    )

    assert_same_model(robosim.loads(text), mujoco.MjModel.from_xml_string(text), 1e-5)


@pytest.mark.parametrize("part", ['body="a"', 'body="b"', ""])
def test_attach_keeps_the_childs_settings_and_prefixes_its_names(tmp_path, part):
    (tmp_path / "hand").mkdir()
    (tmp_path / "hand/hand.xml").write_text(
        f'<mujoco model="hand"><default><joint damping="3"/></default>{ARM}'
        '<actuator><position name="first" joint="ja" kp="4"/><motor name="second" joint="jb"/></actuator>'
        '<keyframe><key name="open" qpos=".3 .1" ctrl="1 2"/></keyframe></mujoco>'
    )
    path = tmp_path / "scene.xml"
    path.write_text(
        '<mujoco><compiler angle="radian"/><asset><model file="hand/hand.xml"/></asset>'
        + body(
            f'<geom size=".1"/><frame pos="0 0 1" euler="1 0 0"><attach model="hand" {part} prefix="left/"/></frame>'
            f'<attach model="hand" {part} prefix="right/"/>'
        )
        + '<actuator><motor name="own" joint="j"/></actuator></mujoco>'
    )

    assert_same_model(robosim.load(path), mujoco.MjModel.from_xml_path(str(path)))


def test_includes_and_their_meshes_are_found_beside_the_including_file(tmp_path):
    (tmp_path / "parts").mkdir()
    trimesh.creation.box((0.1, 0.2, 0.3)).export(tmp_path / "parts/block.stl")
    (tmp_path / "parts/assets.xml").write_text('<mujocoinclude><asset><mesh file="block.stl"/></asset></mujocoinclude>')
    (tmp_path / "parts/arm.xml").write_text(
        '<mujoco><include file="assets.xml"/>' + body('<geom type="mesh" mesh="block"/>') + "</mujoco>"
    )
    path = tmp_path / "scene.xml"
    path.write_text('<mujoco><include file="parts/arm.xml"/></mujoco>')

    assert_same_model(robosim.load(path), mujoco.MjModel.from_xml_path(str(path)), 1e-5)


def published_models():
    for package, folder in (("dm_control", "suite"), ("gymnasium", "envs/mujoco/assets")):
        root = Path(importlib.util.find_spec(package).submodule_search_locations[0])
        yield from (pytest.param(path, id=f"{package}/{path.stem}") for path in sorted((root / folder).glob("*.xml")))


@pytest.mark.parametrize("path", list(published_models()))
def test_published_model(path):
    model = mujoco.MjModel.from_xml_path(str(path))

    assert_same_model(robosim.load(path), model, 1e-5 if model.nmesh else 1e-7)


@pytest.mark.parametrize(
    "equality",
    [
        '<connect body1="b" anchor=".1 .2 .3"/>',
        '<connect body1="a" body2="b" anchor=".1 .2 .3"/>',
        '<weld body1="a" body2="b" anchor=".1 .2 .3"/>',
        '<weld body1="b" anchor=".1 .2 .3" relpose=".4 .5 .6 1 .2 .3 .1"/>',
        '<joint joint1="ja" joint2="jb" polycoef=".1 2 3 0 1"/>',
        '<joint joint1="ja" polycoef=".1"/>',
        '<tendon tendon1="t" polycoef=".3 1"/>',
    ],
)
def test_equalities_are_violated_by_as_much_as_in_mujoco(equality):
    text = f"<mujoco>{ARM}<equality>{equality}</equality></mujoco>"
    robot, model = robosim.loads(text), mujoco.MjModel.from_xml_string(text)
    data = mujoco.MjData(model)
    data.qpos = q = np.array([0.5, 0.2])
    mujoco.mj_forward(model, data)
    theirs = data.efc_pos[: data.ne]

    if robot.couplings:
        (coupling,) = robot.couplings
        follower = q @ (0.5, -2) if coupling.on_tendons else q[0]
        ours = [follower - coupling.follow(q[1] if coupling.leader else 0.0)]
    else:
        first, second = cycle_frames(robot, link_poses(robot, q), robot.joints[-1])
        half_turn = quaternion_from_rotation(second[:3, :3].T @ first[:3, :3])[1:]
        ours = np.r_[first[:3, 3] - second[:3, 3], half_turn][: len(theirs)]
    assert ours == pytest.approx(theirs, abs=1e-12)
