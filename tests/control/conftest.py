import pytest

import robosim

# A ball joint, springs, a tendon and carried weight, with nothing lined up.
WOBBLER = """<mujoco model="wobbler"><compiler angle="radian"/><worldbody>
  <body name="upper" pos="0 0 1" euler="0.2 0.1 0.3" gravcomp="0.5">
    <joint name="ball" type="ball" range="0 1" damping="0.2" stiffness="3"/>
    <geom type="capsule" fromto="0 0 0 0.3 0.05 0" size="0.03" contype="0" conaffinity="0"/>
    <body name="lower" pos="0.3 0.05 0">
      <joint name="hinge" axis="0 1 0.3" damping="0.1" stiffness="2" springref="0.4"/>
      <geom type="capsule" fromto="0 0 0 0.2 0 0.1" size="0.02" contype="0" conaffinity="0"/>
      <body name="end" pos="0.2 0 0.1">
        <joint name="slide" type="slide" axis="1 0 0" range="-0.1 0.1"/>
        <geom size="0.03" contype="0" conaffinity="0"/><site name="tip" pos="0.05 0.02 0"/>
      </body></body></body></worldbody>
  <tendon><fixed name="cable" stiffness="5" damping="0.3" range="-1 1">
    <joint joint="hinge" coef="0.5"/><joint joint="slide" coef="2"/></fixed></tendon></mujoco>"""


@pytest.fixture(scope="session")
def wobbler_text():
    return WOBBLER


@pytest.fixture(scope="session")
def robots():
    bundled = {name: robosim.load(name) for name in ("arm", "cartpole", "delta", "four_bar", "quadruped")}
    arm = bundled["arm"]
    variants = {"worn arm": arm.with_joints(friction=1.5, damping=1), "servo arm": arm.with_drives()}
    return bundled | variants | {"wobbler": robosim.loads(WOBBLER)}


@pytest.fixture(scope="session")
def arm(robots):
    return robots["arm"]
