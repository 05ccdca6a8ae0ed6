"""Seeded random URDF and MJCF texts with turned frames and off-centre masses, and real robots' files."""

import sysconfig
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation


def example_file(name):
    share = Path(sysconfig.get_paths()["purelib"], "cmeel.prefix/share/example-robot-data")
    return next(share.rglob(name))


def words(values):
    return " ".join(repr(float(value)) for value in np.ravel(values))


def _moments(rng):
    squares = rng.uniform(0.001, 0.1, 3)
    return squares.sum() - squares


def _rpy(rng):
    """Half of the angles are quarter turns, where roll and yaw become one."""
    return np.where(rng.random(3) < 0.5, rng.integers(-2, 3, 3) * np.pi / 2, rng.uniform(-3, 3, 3))


def random_urdf(seed, count=6):
    rng = np.random.default_rng(seed)

    def origin():
        return f'<origin xyz="{words(rng.uniform(-1, 1, 3))}" rpy="{words(_rpy(rng))}"/>'

    parts, one_axis = ['<robot name="r &amp; d">'], []
    for i in range(count):
        xx, yy, zz = _moments(rng).tolist()
        form = rng.choice(
            ['<box size="0.1 0.2 0.3"/>', '<sphere radius="0.07"/>', '<cylinder radius="0.1" length="0.3"/>']
        )
        parts.append(
            f'<link name="ĺink &lt;{i}&gt;"><inertial>{origin()}<mass value="{rng.uniform(0.1, 5)}"/>'
            f'<inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0" ixz="0" iyz="0"/></inertial>'
            f'<visual>{origin()}<geometry>{form}</geometry><material name="m{i}">'
            f'<color rgba="{words(rng.uniform(0.1, 1, 4))}"/></material></visual>'
            f"<collision>{origin()}<geometry>{form}</geometry></collision></link>"
        )
        if not i:
            continue
        kind = rng.choice(["revolute", "continuous", "prismatic", "fixed"])
        axis = Rotation.random(random_state=rng).apply([1, 0, 0])
        extra = f'<axis xyz="{words(axis)}"/><dynamics damping="{rng.random()}" friction="{rng.random()}"/>'
        if kind in ("revolute", "prismatic"):
            extra += (
                f'<limit lower="{-rng.random()}" upper="{rng.random()}" effort="{rng.uniform(1, 99)}" velocity="2"/>'
            )
        if kind != "fixed":
            if one_axis and rng.random() < 0.25:
                extra += f'<mimic joint="{rng.choice(one_axis)}" multiplier="{rng.normal()}" offset="{rng.normal()}"/>'
            one_axis.append(f"j{i}")
        parts.append(
            f'<joint name="j{i}" type="{kind}"><parent link="ĺink &lt;{rng.integers(i)}&gt;"/>'
            f'<child link="ĺink &lt;{i}&gt;"/>{origin()}{extra}</joint>'
        )
    return "\n".join([*parts, "</robot>"])


def random_mjcf(seed, count=5, balls=True):
    rng = np.random.default_rng(seed)
    one_axis, text, depth = [], "", 0

    def pose():
        return f'pos="{words(rng.uniform(-1, 1, 3))}" quat="{words(rng.normal(size=4))}"'

    for i in range(count):
        closed = rng.integers(depth + 1) if rng.random() < 0.4 else 0
        text, depth = text + "</body>" * closed + f'<body name="b{i}" {pose()}>', depth - closed + 1
        kinds = [rng.choice(["hinge", "slide"]) for _ in range(rng.integers(3))]
        if balls and rng.random() < 0.3:
            kinds = ["free"] if depth == 1 else [*kinds, "ball"]
        for k, kind in enumerate(kinds):
            extra = "" if kind == "free" else f'pos="{words(rng.uniform(-0.3, 0.3, 3))}"'
            if kind in ("hinge", "slide"):
                one_axis.append(f"j{i}_{k}")
                extra += f' axis="{words(rng.normal(size=3))}" ref="{rng.normal() * balls}" damping="{rng.random()}"'
                extra += ' range="-4 5"' * (rng.random() < 0.5)
            extra += f' armature="{rng.random()}" stiffness="{rng.random()}" springref="0.3"' * balls
            text += f'<joint name="j{i}_{k}" type="{kind}" {extra}/>'
        kind = rng.choice(["box", "capsule", "sphere", "cylinder", "ellipsoid"])
        text += f'<geom type="{kind}" size="{words(rng.uniform(0.05, 0.2, 3))}" {pose()}/><site name="s{i}" {pose()}/>'
    text = f'<compiler angle="radian"/><worldbody>{text}{"</body>" * depth}</worldbody>'
    if len(one_axis) > 1 and balls:
        a, b = one_axis[:2]
        text += f"""
        <tendon>
          <fixed name="t" range="-9 9" stiffness="2">
            <joint joint="{a}" coef="0.5"/><joint joint="{b}" coef="-2"/></fixed>
          <fixed name="u" damping="0.1"><joint joint="{b}" coef="3"/></fixed>
        </tendon>
        <equality>
          <joint joint1="{a}" joint2="{b}" polycoef="0.1 2 0.3 0 0"/>
          <tendon tendon1="t" tendon2="u" polycoef="0 1 0 1 0"/>
          <weld body1="b{count - 1}" anchor="0.1 0.2 0.3"/><connect body1="b0" body2="b{count - 1}" anchor="0.3 0 0.1"/>
        </equality>
        <actuator>
          <position joint="{a}" kp="7" kv="2" timeconst="0.1" gear="2"/><velocity joint="{b}" kv="3" forcerange="-1 2"/>
          <motor tendon="t" ctrlrange="-1 1"/><damper joint="{a}" kv="2" ctrlrange="0 1"/>
          <intvelocity tendon="u" kp="4" actrange="-1 1"/><position joint="{b}" kp="5"/>
        </actuator>
        <keyframe><key name="go" time="2" ctrl="1 2 3 0.5 5 6" act="0.25 0.5"/></keyframe>"""
    return f'<mujoco model="drawn">{text}</mujoco>'
