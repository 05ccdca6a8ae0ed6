"""Small machines whose motions have closed forms."""

import numpy as np

import robosim

TABLE = '<geom name="table" type="box" size=".9 .9 .02" pos="0 0 -.02"/>'
WALL = '<geom name="wall" type="box" size=".01 2 .1" pos="0 0 .1"/>'


def gantry(scenery="", more="", in_hand=""):
    """A ball of 2 cm radius and 1 kg on three slides, so that `q` begins with its position."""
    slides = "".join(
        f'<joint name="{name}" type="slide" axis="{x} {y} {z}" range="-1 1"/>'
        for name, (x, y, z) in zip("xyz", np.eye(3), strict=True)
    )
    hand = f'<body name="hand">{slides}<geom size=".02" mass="1"/>{in_hand}</body>'
    return robosim.loads(f"<mujoco><worldbody>{scenery}{hand}{more}</worldbody></mujoco>")


def cube(name="cube", at=(-0.5, 0, 0.02), mass=2):
    geom = f'<geom type="box" size=".02 .02 .02" mass="{mass}"/>'
    return f'<body name="{name}" pos="{" ".join(map(str, at))}"><freejoint name="{name}"/>{geom}</body>'


def chain(*joints, tip="0 0 0"):
    """Each joint is (type, origin's attributes, axis, limit). Links l0, l1... are rods of 0.3 m along x."""
    body = """<inertial><mass value="1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial>
      <collision><origin xyz=".15 0 0"/><geometry><box size=".26 .02 .02"/></geometry></collision>"""
    text = '<link name="l-1"/>'
    for k, (kind, origin, axis, limit) in enumerate(joints):
        ends = f'lower="{-limit}" upper="{limit}"' if limit else ""
        text += f"""<link name="l{k}">{body}</link><joint name="j{k}" type="{kind}"><parent link="l{k - 1}"/>
          <child link="l{k}"/><origin {origin}/><axis xyz="{axis}"/><limit {ends} effort="200" velocity="2"/></joint>"""
    end = f'<joint name="end" type="fixed"><parent link="l{k}"/><child link="tip"/><origin xyz="{tip}"/></joint>'
    return robosim.loads(f'<robot name="chain">{text}<link name="tip"/>{end}</robot>')


def planar_arm(links, kind="revolute", limit=2.8):
    return chain(*((kind, f'xyz="{0.3 * (k > 0)} 0 0"', "0 0 1", limit) for k in range(links)), tip=".3 0 0")


def densely(waypoints, count=200):
    return np.linspace(waypoints[:-1], waypoints[1:], count, axis=1).reshape(-1, waypoints.shape[1])
