"""`with_links` on shapes that touch through an MJCF pair, against closed forms."""

import pytest

import robosim

PAIRED = """<mujoco><option gravity="3 0 -10" timestep=".001"/><default><geom contype="0" conaffinity="0"/></default>
<worldbody><geom name="floor" type="plane" size="0 0 1"/>
<body name="other" pos="0 2 0"><geom size=".1" contype="2"/></body>
<body name="foot" pos="0 0 .02"><freejoint/><geom name="sole" type="box" size=".1 .1 .02" mass="1"/></body></worldbody>
<contact><pair geom1="sole" geom2="floor" friction=".2 .2"/></contact></mujoco>"""


@pytest.mark.parametrize(
    ("change", "friction"),
    [
        (lambda robot: robot.with_links("foot", friction=0.1), 0.1),
        (lambda robot: robot.with_links("world", friction=0.25), 0.25),
        (lambda robot: robot.with_links(friction=0.1), 0.1),
        (lambda robot: robot.with_links("other", friction=0.1).with_links("foot", mass=2, restitution=0), 0.2),
        (lambda robot: robot.with_links("world", friction=0.05, priority=1).with_links("foot", friction=2), 0.05),
        (lambda robot: robot.with_links("foot", friction=0.1).with_links(["world"], priority=1), 1.0),
    ],
)
def test_a_foot_slides_with_the_friction_that_was_set(change, friction):
    sim = robosim.Simulation(change(robosim.loads(PAIRED)))
    sim.step(200)
    assert sim.v[0] == pytest.approx(0.2 * max(3 - 10 * friction, 0), abs=1e-3)


def test_a_foot_bounces_and_sinks_as_was_set():
    robot = robosim.loads(PAIRED)
    bouncing = robosim.Simulation(robot.with_links("foot", restitution=0.5), gravity=(0, 0, 0))
    bouncing.q[2], bouncing.v[2] = 0.03, -1
    bouncing.step(50)
    soft = robosim.Simulation(robot.with_links("foot", contact_stiffness=1e3, contact_damping=20), gravity=(0, 0, -10))
    soft.step(500)

    assert bouncing.v[2] == pytest.approx(0.5, abs=1e-3)
    assert soft.q[2] == pytest.approx(0.02 - 10 / 4e3, abs=2e-5)  # Four corners share the weight.
