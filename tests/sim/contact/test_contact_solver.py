"""How contacts share loads, grip, give, and pass impacts on; and that the solver converges. Starts are jolted."""

import warnings

import numpy as np
import pytest

import robosim
from support.contact_scenes import FLOOR, G, free, jolted, largest_rise, random_quaternion, simulate, world

pytestmark = pytest.mark.filterwarnings("error:.*missed its tolerance")
SEEDS = pytest.mark.parametrize("seed", range(3))
WEIGHTLESS = (0, 0, 0)


@SEEDS
@pytest.mark.parametrize("tilt", [0.0, 0.02])
def test_a_table_on_six_legs_loads_them_as_equal_springs(tilt, seed):
    legs, center = np.array([(x, y) for x in (-0.4, 0.1, 0.4) for y in (-0.2, 0.2)]), (0.12, 0.04)
    feet = "".join(f'<geom size="0.02" pos="{x} {y} 0"/>' for x, y in legs)
    top = f'<inertial pos="{center[0]} {center[1]} 0.3" mass="20" diaginertia="1 1 1"/>'
    sim = jolted(simulate(f'{FLOOR}<body pos="0 0 0.04" euler="{57 * tilt} 0 0"><freejoint/>{top}{feet}</body>'), seed)
    sim.step(2000)
    forces = np.array([contact.force for contact in sim.contacts()])
    # Equal springs give the least sum of squares that balances the weight and its moments.
    expected = np.linalg.lstsq(np.c_[np.ones(6), legs].T, 20 * G * np.array([1, *center]))[0]

    assert np.sort(forces[:, 2]) == pytest.approx(np.sort(expected), abs=0.1)
    assert np.abs(forces[:, :2]).max() < 0.1


@SEEDS
@pytest.mark.parametrize("degrees", [90, 89.954], ids=["true", "written as 1.57"])
@pytest.mark.parametrize(("dt", "speeds"), [(2e-3, (6, 3)), (1e-3, (0, 4)), (1e-3, (4, 9))])
def test_a_base_with_two_casters_turns_as_its_wheels_say(dt, speeds, degrees, seed):
    def wheel(radius, mass):
        return f'<geom type="cylinder" size="{radius} 0.01" euler="{degrees} 0 0" mass="{mass}" conaffinity="0"/>'

    parts = '<inertial pos="0 0 0.02" mass="12" diaginertia="0.15 0.2 0.3"/>'
    for name, y in (("left", 0.18), ("right", -0.18)):
        parts += f'<body pos="0 {y} 0"><joint name="{name}" axis="0 1 0"/>{wheel(0.08, 0.8)}</body>'
    for x in (-0.22, 0.22):
        fork = '<joint axis="0 0 1" damping="0.001"/><inertial pos="0 0 0" mass="0.1" diaginertia="1e-5 1e-5 1e-5"/>'
        roller = f'<body pos="-0.04 0 -0.03"><joint axis="0 1 0"/>{wheel(0.025, 0.1)}</body>'
        parts += f'<body pos="{x} 0 -0.025">{fork}{roller}</body>'
    motors = '<actuator><velocity joint="left" kv="30"/><velocity joint="right" kv="30"/></actuator>'
    sim = jolted(simulate(f'{FLOOR}<body pos="0 0 0.081"><freejoint/>{parts}</body>', motors, "1 0 0", dt=dt), seed)
    sim.step(200)
    sim.ctrl = speeds
    yaw_rates = sim.run(3.0).v[:, 5]

    assert yaw_rates[len(yaw_rates) // 2 :].mean() == pytest.approx(0.08 * (speeds[1] - speeds[0]) / 0.36, rel=0.12)


def pinched(part, askew, force):
    def pad(name, side):
        geom = f'<geom type="box" size="0.012 0.004 0.02" euler="{np.degrees(askew) * side} 0 0" mass="0.04"/>'
        joint = f'<joint name="{name}" type="slide" axis="0 {side} 0" damping="40"/>'
        return f'<body pos="0 {-0.0241 * side} 0">{joint}{geom}</body>'

    mirror = '<equality><joint joint1="a" joint2="b"/></equality>'
    sim = simulate(pad("a", 1) + pad("b", -1) + part, mirror, "1 0 0", dt=2e-3)
    sim.tau[:2] = force
    return sim


@SEEDS
@pytest.mark.parametrize("askew", [0.0, 1e-6, 2e-5, 2e-4])
@pytest.mark.parametrize("kind", ["cylinder", "capsule"])
def test_a_line_contact_holds_at_both_ends(kind, askew, seed):
    lopsided = '<inertial pos="0.012 0 0" mass="0.25" diaginertia="3e-4 3e-4 1e-4"/>'
    sim = jolted(pinched(f'<body><freejoint/><geom type="{kind}" size="0.02 0.05"/>{lopsided}</body>', askew, 60), seed)
    sim.step(100)
    gripped = sim.q.copy()
    sim.step(2000)

    assert np.abs(sim.q - gripped).max() < 2e-5 and np.abs(sim.q[6:]).max() < 0.01


@SEEDS
def test_a_part_that_swings_in_a_grasp_does_not_prise_the_jaws_open(seed):
    sim = jolted(pinched(free("part", (0, 0, -0.03), 'type="cylinder" size="0.02 0.06" mass="0.3"'), 2e-3, 150), seed)
    sim.step(200)
    sim.v[[2, 6]] = -0.2, 12.0
    run = sim.run(3.0, record=["energy"])
    total = run.energy - 150 * run.q[:, :2].sum(axis=1)

    assert total[-100:].max() < total[0] and total.max() < total[0] + 5e-3


def pile(seed, count, densities=(1e3,), walls=""):
    rng = np.random.default_rng(seed)
    places = (np.array([k % 2, k // 2 % 2, k // 4 + 0.5]) * 0.14 + rng.uniform(-0.01, 0.01, 3) for k in range(count))
    box = 'type="box" size="0.045 0.03 0.025" density="{}"'
    boxes = (
        free(f"box{k}", place, box.format(densities[k * len(densities) // count]), random_quaternion(rng))
        for k, place in enumerate(places)
    )
    return simulate(FLOOR + walls + "".join(boxes), friction="0.7 0 0", dt=2e-3)


@SEEDS
def test_a_pile_in_a_bin_converges_and_comes_to_rest(seed):
    sides = [(1, 0), (-1, 0), (0, 1), (0, -1)]
    wall = '<geom type="plane" size="1 1 1" pos="{} {} 0" zaxis="{} {} 0"/>'
    sim = pile(seed, 16, walls="".join(wall.format(0.07 - 0.15 * x, 0.07 - 0.15 * y, x, y) for x, y in sides))
    with warnings.catch_warnings(action="ignore"):
        energy = sim.run(3.0, record=["energy"]).energy

    assert sim.statistics.unconverged <= 3 and largest_rise(energy) < 1e-3 * energy[0]
    assert np.abs(sim.v.reshape(-1, 6)[:, :3]).max() < 1e-3  # A box that is held at two corners may turn for ever.


@SEEDS
def test_boxes_under_others_a_million_times_as_dense_gain_no_energy(seed):
    with warnings.catch_warnings(action="ignore"):
        energy = pile(seed, 12, (1e3, 1e3, 1e9)).run(1.0, record=["energy"]).energy

    assert largest_rise(energy) < 2e-3 * energy[0]


def test_steps_that_miss_the_tolerance_are_counted_and_named_once():
    sim = pile(0, 12, (1e3, 1e3, 1e18))
    with pytest.warns(RuntimeWarning, match=r"missed its tolerance at t = 0\.\d+ s, at .*'box\d+'") as caught:
        sim.step(500)

    assert sum("missed" in str(warning.message) for warning in caught) == 1
    assert 0 < sim.statistics.unconverged < sim.statistics.steps == 500


def test_statistics_count_the_steps_that_were_taken_since_the_reset():
    sim = simulate(FLOOR + free("a", (0, 0, 0.05)))
    sim.step(30)
    counted = sim.statistics
    sim.contacts()

    assert sim.statistics == counted and (counted.steps, counted.unconverged, counted.pair_tests) == (30, 0, 30)
    assert 1 <= counted.iterations <= 60
    sim.reset()
    assert sim.statistics == robosim.Statistics(0, 0, 0, 0)


@pytest.mark.parametrize("gap", [0.0, 1e-4, 1e-3, 0.02])
@pytest.mark.parametrize("count", [3, 9])
def test_a_row_of_elastic_balls_passes_the_blow_to_the_last(count, gap):
    places = [-0.0917] + [k * (0.03 + gap) for k in range(count - 1)]
    robot = world("".join(free(f"ball{k}", (x, 0, 0), 'size="0.015"') for k, x in enumerate(places)))
    sim = robosim.Simulation(robot.with_links(restitution=1.0), 2e-3, gravity=WEIGHTLESS)
    sim.v[0] = 1.5
    sim.step(150)

    assert sim.v[::6] == pytest.approx([0] * (count - 1) + [1.5], abs=1e-3)


BALL = world(free("ball", (0, 0, 0.04), 'size="0.04" mass="2"'))


@pytest.mark.parametrize("dt", [1e-3, 1e-4])
def test_a_soft_ball_strikes_with_the_force_of_its_spring_at_any_step(dt):
    sim = robosim.Simulation(BALL.with_links(contact_stiffness=3e4), dt, gravity=WEIGHTLESS, ground=True)
    sim.q[2], sim.v[2] = 0.0453, -1.0
    speeds = sim.run(0.05).v[:, 2]

    assert 2 * np.diff(speeds).max() / dt == pytest.approx(np.sqrt(3e4 * 2), rel=0.02)
    assert speeds[-1] == pytest.approx(1.0, abs=0.02)


@pytest.mark.parametrize("stiffness", [2e3, 1e6, 1e12, 1e30])
def test_a_soft_ball_sinks_by_its_weight_over_its_stiffness(stiffness):
    sim = robosim.Simulation(BALL.with_links(contact_stiffness=stiffness, contact_damping=150), 1e-3, ground=True)
    sim.step(3000)

    assert 0.04 - sim.q[2] == pytest.approx(2 * G / stiffness, rel=1e-3, abs=2e-7)


def test_two_soft_shapes_are_springs_in_series():
    robot = world(FLOOR + free("ball", (0, 0, 0.04), 'size="0.04" mass="2"'))
    robot = robot.with_links("ball", contact_stiffness=1e4, contact_damping=200)
    sim = robosim.Simulation(robot.with_links("world", contact_stiffness=3e4))
    sim.step(2000)

    assert 0.04 - sim.q[2] == pytest.approx(2 * G * (1 / 1e4 + 1 / 3e4), rel=1e-3)


@pytest.mark.parametrize("values", [{"contact_stiffness": 0}, {"contact_stiffness": np.nan}, {"contact_damping": 5}])
def test_a_spring_that_cannot_be_is_refused(values):
    with pytest.raises(ValueError, match="contact_stiffness"):
        BALL.with_links(**values)


FOOT = """<robot name="r"><link name="foot"><collision><geometry><sphere radius="0.04"/></geometry></collision>
<inertial><mass value="2"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>{}</link>{}</robot>"""


@pytest.mark.parametrize(
    "text",
    [
        FOOT.format('<contact><stiffness value="5000"/><damping value="90"/></contact>', ""),
        FOOT.format("", '<gazebo reference="foot"><kp>5e3</kp><kd value="90"/></gazebo>'),
    ],
    ids=["PyBullet", "Gazebo"],
)
@pytest.mark.parametrize("is_asked", [False, True])
def test_a_urdfs_stiffness_counts_only_when_asked_for(text, is_asked):
    sim = robosim.Simulation(robosim.loads(text, "floating", soft_contacts=is_asked), ground=True)
    sim.place_on_ground(0.0)
    sim.step(2000)

    assert 0.04 - sim.q[2] == pytest.approx(is_asked * 2 * G / 5000, abs=1e-6)


def test_asking_for_a_stiffness_that_the_file_lacks_is_warned_of():
    assert "states a stiffness" in robosim.loads(FOOT.format("", ""), soft_contacts=True).warnings[0].message
