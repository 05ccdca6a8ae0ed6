"""Friction, restitution and reported forces against closed forms; piles, sleep, factors and RK4."""

import numpy as np
import pytest

import robosim
from support.contact_scenes import (
    CORNERS,
    FLOOR,
    KINDS,
    G,
    free,
    mesh_asset,
    random_quaternion,
    shape,
    simulate,
    slope,
    support_from_world,
    touching,
    world,
)

MU = 0.5
FRICTION_ANGLE = np.degrees(np.arctan(MU))
HEADINGS = np.radians([0, 17, 45, 90, 133, 200, 271, 315])
RADIUS = 0.06
BALL = free("a", (0, 0, RADIUS), shape("sphere"))
BOX = free("a", (0, 0, 0.05))
CUBE = 'type="box" size="0.05 0.05 0.05"'


@pytest.mark.parametrize("integrator", [None, "rk4"])
@pytest.mark.parametrize("kind", ["box", "cylinder", "mesh"])
def test_the_friction_angle_is_the_same_in_every_heading(kind, integrator):
    robot = world(FLOOR + free("a", (0, 0, 0.05), shape(kind)), mesh_asset())
    for heading in HEADINGS:
        sim = robosim.Simulation(robot, 1e-3, integrator, slope(FRICTION_ANGLE - 0.2, heading)[0])
        sim.step(500)
        assert np.linalg.norm(sim.q[:2]) < 1e-6

        gravity, downhill = slope(FRICTION_ANGLE + 0.2, heading)
        sim = robosim.Simulation(robot, 1e-3, integrator, gravity)
        sim.step(500)
        speed = 0.5 * (gravity @ downhill + MU * gravity[2])
        assert sim.body("a").linear_velocity == pytest.approx(speed * downhill, abs=0.02 * speed)


@pytest.mark.parametrize("heading", HEADINGS)
def test_a_shoved_box_stops_in_a_straight_line_where_coulomb_says(heading):
    sim, along = simulate(FLOOR + BOX), slope(0, heading)[1]
    sim.v[:3] = 2 * along
    sim.step(600)

    # A first-order step falls short by v dt / 2.
    assert sim.q[:2] == pytest.approx((4 / (2 * MU * G) - 1e-3) * along[:2], abs=1e-4)
    assert np.abs(sim.v).max() < 1e-6


@pytest.mark.parametrize("mass", [1e-6, 1e6])
def test_friction_does_not_depend_on_mass(mass):
    sim = simulate(FLOOR + free("a", (0, 0, 0.05), f'{shape("box")} mass="{mass}"'), gravity=slope(26, 1.0)[0])
    sim.step(1000)

    assert np.abs(sim.q - sim.robot.rest_pose).max() < 1e-6


@pytest.mark.parametrize(("degrees", "topples"), [(13.5, False), (14.5, True)])
def test_a_tall_box_topples_once_its_weight_leaves_its_foot(degrees, topples):
    tall = free("a", (0, 0, 0.2), 'type="box" size="0.05 0.05 0.2"')
    sim = simulate(FLOOR + tall, friction="2 0 0", gravity=slope(degrees, 0)[0])
    sim.step(1500)

    assert (abs(sim.q[2] - 0.2) > 1e-5) == topples


def test_a_box_does_not_creep_on_a_turntable():
    table = '<body><joint axis="0 0 1"/><geom type="cylinder" size="1 0.05" pos="0 0 -0.05"/></body>'
    sim = simulate(table + free("a", (0.5, 0, 0.05)))
    sim.v[[0, 2, 6]] = 2.0, 1.0, 2.0  # It needs 2 m/s² of the 4.9 that friction has.
    sim.step(5000)

    assert np.hypot(*sim.q[1:3]) == pytest.approx(0.5, abs=1e-4)


def test_a_skidding_ball_ends_up_rolling_at_five_sevenths_of_its_speed():
    sim = simulate(FLOOR + BALL)
    sim.v[:2] = 1.2, -1.6
    sim.step(2000)

    assert sim.v[:2] == pytest.approx(np.array([1.2, -1.6]) * 5 / 7, rel=1e-4)


@pytest.mark.parametrize("floor", [FLOOR, '<geom type="box" size="9 9 0.1" pos="0 0 -0.1"/>'], ids=["plane", "box"])
def test_a_cylinder_rolls_smoothly_down_a_slope(floor):
    lying = free("a", (0, 0, 0.07), shape("cylinder"), (1, 1, 0, 0))
    sim = simulate(floor + lying, gravity=slope(15, 0)[0])
    run = sim.run(1.5)

    assert sim.v[:3] == pytest.approx([1.5 * 2 / 3 * G * np.sin(np.radians(15)), 0, 0], abs=1e-3)
    assert np.ptp(run.q[:, 2]) < 2e-5


@pytest.mark.parametrize("condim", [1, 3, 4, 6])
def test_torsional_friction_brakes_a_spin_where_condim_asks(condim):
    sim = simulate(FLOOR + BALL, friction="0.5 0.002 0.001", condim=condim)
    sim.v[5] = 10.0
    sim.step(300)
    braking = 0.002 * G / (0.4 * RADIUS**2) * (condim >= 4)

    assert sim.v[5] == pytest.approx(10 - 0.3 * braking, rel=1e-4)
    assert sim.contacts()[0].torque[2] == pytest.approx(-0.002 * sim.robot.mass * G * (condim >= 4), abs=1e-6)


@pytest.mark.parametrize("condim", [3, 4, 6])
def test_rolling_friction_brakes_a_roll_where_condim_asks(condim):
    sim, along = simulate(FLOOR + BALL, friction="0.5 0.002 0.001", condim=condim), slope(0, 0.7)[1]
    sim.v = np.r_[along, np.cross((0, 0, 1), along) / RADIUS]
    sim.step(1000)

    assert sim.v[:3] == pytest.approx((1 - 5 / 7 * 0.001 * G / RADIUS * (condim == 6)) * along, abs=1e-4)


@pytest.mark.parametrize("integrator", [None, "rk4"])
@pytest.mark.parametrize("restitution", [0.0, 0.5, 0.9])
@pytest.mark.parametrize(("kind", "height"), [("sphere", RADIUS), ("box", 0.05)])
def test_a_bounce_reaches_the_square_of_the_restitution_and_dies_out(kind, height, restitution, integrator):
    robot = world(FLOOR + free("a", (0, 0, height + 1), shape(kind))).with_links("a", restitution=restitution)
    sim = robosim.Simulation(robot, 1e-3, integrator)
    heights = sim.run(10.0).q[:, 2] - height

    assert heights[460:].max() == pytest.approx(restitution**2, abs=5e-3)  # One step at the impact is 4.4 mm.
    assert heights.min() > -2e-5 and abs(heights[-1]) < 2e-5 and np.abs(sim.v).max() < 1e-4


@pytest.mark.parametrize("integrator", [None, "rk4"])
def test_a_perfectly_elastic_ball_keeps_its_height(integrator):
    robot = world(FLOOR + free("a", (0, 0, RADIUS + 0.2), shape("sphere"))).with_links("a", restitution=1.0)
    heights = robosim.Simulation(robot, 1e-3, integrator).run(20.0).q[:, 2] - RADIUS

    assert heights[-500:].max() == pytest.approx(0.2, rel=0.05)


def test_an_elastic_collision_of_unequal_balls():
    bodies = free("a", (0, 0, 0), 'size="0.05" mass="1"') + free("b", (0.3, 0, 0), 'size="0.05" mass="3"')
    sim = robosim.Simulation(world(bodies).with_links("a", restitution=1.0), gravity=(0, 0, 0))
    sim.v[0] = 2.0
    sim.step(300)

    assert sim.v[[0, 6]] == pytest.approx([-1, 1], abs=1e-5)


@pytest.mark.parametrize("kind", ["box", "capsule", "mesh"])
def test_tumbling_bounces_add_no_energy(kind):
    robot = world(FLOOR + free("a", (0, 0, 0.5), shape(kind)), mesh_asset()).with_links("a", restitution=0.8)
    sim, rng = robosim.Simulation(robot, 1e-3), np.random.default_rng(0)
    for _ in range(10):
        sim.reset()
        sim.q[3:] = random_quaternion(rng)
        energy = sim.run(2.0, record=["energy"]).energy

        assert (energy - np.minimum.accumulate(energy)).max() < 0.02 * energy[0]


@pytest.mark.parametrize("order", [1, -1])
def test_contacts_report_the_force_of_the_first_link_on_the_second(order):
    bodies = [free("low", (0, 0, 0.05), f'{shape("box")} mass="2"'), free("top", (0.01, 0, 0.15), f'{CUBE} mass="3"')]
    gravity = slope(10, 0.4)[0]
    sim = simulate(FLOOR + "".join(bodies[::order]), gravity=gravity)
    sim.step(100)
    between = [contact for contact in sim.contacts() if contact.links == ("low", "top")[::order]]

    assert support_from_world(sim) == pytest.approx(-5 * gravity, abs=1e-3)
    assert sum(contact.force for contact in between) == pytest.approx(-3 * gravity * order, abs=1e-3)
    moments = (np.cross(contact.position - (0.01, 0, 0.15), contact.force) for contact in between)
    assert sum(moments) == pytest.approx(0, abs=1e-4)
    for contact in between:
        pressing = contact.force @ contact.normal
        assert contact.normal == pytest.approx([0, 0, order], abs=1e-6)
        assert contact.position[2] == pytest.approx(0.1, abs=1e-5) and 0 <= contact.depth < 1e-5
        assert np.linalg.norm(contact.force - pressing * contact.normal) <= MU * pressing + 1e-6


def test_contacts_report_depth_and_leave_the_run_as_it_was():
    sim, twin = (simulate(FLOOR + free("a", (0, 0, 0.04), quaternion=(1, 0, 0, 0.2))) for _ in range(2))
    assert [contact.depth for contact in sim.contacts()] == pytest.approx([0.01] * 4)

    sim.v[0] = twin.v[0] = 1.0
    sim.run(0.3, lambda sim: sim.contacts())
    twin.step(300)
    assert np.array_equal(sim.q, twin.q)

    sim.q[2] = 1.0
    assert sim.contacts() == []


def test_no_contact_is_lost_among_many_boxes():
    places = [(0.2 * (k % 12), 0.2 * (k // 12), 0.05 + 0.1 * level) for k in range(120) for level in range(2)]
    sim = simulate(FLOOR + "".join(free(f"box{k}", place, CUBE) for k, place in enumerate(places)))
    sim.step(50)

    assert len(touching(sim)) == len(places)
    assert np.abs(sim.q - sim.robot.rest_pose).max() < 2e-5
    assert support_from_world(sim)[2] == pytest.approx(sim.robot.mass * G, rel=1e-4)


def test_no_contact_is_lost_under_a_body_of_many_shapes():
    feet = "".join(f'<geom {CUBE} pos="{0.2 * (k % 10)} {0.2 * (k // 10)} 0"/>' for k in range(100))
    sim = simulate(f'{FLOOR}<body pos="0 0 0.06"><freejoint/>{feet}</body>')
    sim.step(80)

    assert len(sim.contacts()) == 400
    assert sim.q[2] == pytest.approx(0.05, abs=2e-5)
    assert support_from_world(sim)[2] == pytest.approx(sim.robot.mass * G, rel=1e-3)


def _pyramid(base):
    return [(0.105 * (k + level / 2), 0, 0.05 + 0.1 * level) for level in range(base) for k in range(base - level)]


STACKS = {
    "tower of 10": ([(0.005 * (k % 2), 0, 0.05 + 0.1 * k) for k in range(10)], None),
    "tower of 20": ([(0, 0, 0.05 + 0.1 * k) for k in range(20)], None),
    "pyramid of 21": (_pyramid(6), None),
    "1000 kg on 1 kg": ([(0, 0, 0.05), (0.01, 0.01, 0.15)], [1, 1000]),
    "growing masses": ([(0, 0, 0.05 + 0.1 * k) for k in range(5)], [1, 3, 10, 30, 100]),
}


@pytest.mark.parametrize("name", STACKS)
def test_a_stack_stands(name):
    places, masses = STACKS[name]
    boxes = (free(f"box{k}", place, f'{CUBE} mass="{masses[k] if masses else 1}"') for k, place in enumerate(places))
    sim = simulate(FLOOR + "".join(boxes))
    sim.step(500)

    assert np.abs(sim.q - sim.robot.rest_pose).max() < 2e-4
    assert np.abs(sim.v).max() < 1e-3


def test_a_mixed_pile_settles_in_a_bin():
    rng = np.random.default_rng(0)
    inward = [(1, 0), (-1, 0), (0, 1), (0, -1)]
    walls = "".join(
        f'<geom type="plane" size="1 1 1" pos="{-0.1 * x} {-0.1 * y} 0" zaxis="{x} {y} 0"/>' for x, y in inward
    )
    bodies = "".join(
        free(
            f"part{k}",
            (*rng.uniform(-0.03, 0.03, 2), 0.07 + 0.12 * k),
            shape(KINDS[k % 6], 0.45),
            random_quaternion(rng),
        )
        for k in range(12)
    )
    sim = simulate(FLOOR + walls + bodies, mesh_asset(CORNERS * 0.45), "0.5 0.002 0.002", 6, dt=2e-3)
    run = sim.run(2.5, every=5, record=["energy", "contacts"])

    assert (run.energy - np.minimum.accumulate(run.energy)).max() < 1e-3 * run.energy[0]
    assert max(contact.depth for frame in run.contacts for contact in frame) < 2e-3
    assert max(contact.depth for contact in run.contacts[-1]) < 5e-5
    assert np.abs(sim.v.reshape(-1, 6)[:, :3]).max() < 1e-3


def sleeping_stack():
    bodies = free("low", (0, 0, 0.05)) + free("top", (0, 0, 0.15)) + free("far", (3, 0, 0.05))
    sim = simulate(FLOOR + bodies + free("ball", (-1, 0, RADIUS), shape("sphere")), sleeping=True)
    sim.step(700)
    return sim


def awake(sim):
    return {link.name for link in sim.robot.links if sim.body(link.name).is_active}


def test_sleepers_lie_still_and_still_report_their_weight():
    sim = sleeping_stack()
    before = sim.q.copy()
    sim.step(100)

    assert support_from_world(sim)[2] == pytest.approx(sim.robot.mass * G, rel=1e-4)
    assert awake(sim) == set() and np.array_equal(sim.q, before)


def test_a_touch_wakes_the_whole_stack_and_nothing_else():
    sim = sleeping_stack()
    sim.body("ball").apply_central_impulse((5, 0, 0))
    sim.step(50)
    assert awake(sim) == {"ball"}

    sim.step(250)
    assert awake(sim) == {"ball", "low", "top"}
    assert sim.body("low").pose[0, 3] > 1e-3


def test_a_sleeper_falls_when_its_support_is_taken_away():
    sim = sleeping_stack()
    sim.q[1] = 1.0
    sim.step(400)

    assert sim.body("top").pose[2, 3] == pytest.approx(0.05, abs=2e-5)


def test_a_sleeper_bears_what_lands_on_it():
    sim = sleeping_stack()
    sim.joint("ball").position = (3, 0, 0.5, 1, 0, 0, 0)

    assert sim.run(1.5)["ball"][:, 2].min() == pytest.approx(0.1 + RADIUS, abs=2e-5)
    assert awake(sim) == set()


def test_locked_axes_stay_locked_in_contact():
    sim = simulate(FLOOR + free("a", (0, 0, 0.2), quaternion=(0.9, 0.3, 0.2, 0.1)), gravity=slope(40, 0.5)[0])
    body, start = sim.body("a"), sim.q.copy()
    body.linear_factor, body.angular_factor = (1, 0, 1), (0, 0, 0)
    sim.step(1000)

    assert sim.q[[1, 3, 4, 5, 6]] == pytest.approx(start[[1, 3, 4, 5, 6]], abs=1e-9)
    assert sim.q[0] > 0.5 and max(contact.depth for contact in sim.contacts()) < 2e-5


def test_a_ball_that_cannot_turn_sticks_like_a_block():
    sim = simulate(FLOOR + BALL, gravity=slope(25, 0.5)[0])
    sim.body("a").angular_factor = (0, 0, 0)
    sim.step(1000)

    assert np.abs(sim.q - sim.robot.rest_pose).max() < 1e-6


def test_a_body_with_all_axes_locked_is_a_shelf():
    sim = simulate(free("shelf", (0, 0, 1)) + free("a", (0.03, 0, 1.2), CUBE))
    sim.body("shelf").linear_factor = sim.body("shelf").angular_factor = (0, 0, 0)
    sim.step(500)

    assert sim.q[:10] == pytest.approx([0, 0, 1, 1, 0, 0, 0, 0.03, 0, 1.1], abs=2e-5)


def test_a_scaled_body_rests_and_slides_as_a_heavier_one():
    sim = simulate(FLOOR + BOX)
    sim.body("a").linear_factor = (0.5, 0.5, 0.5)
    sim.v[0] = 2.0
    sim.step(200)

    assert sim.q[2] == pytest.approx(0.05, abs=1e-5)
    assert sim.v[0] == pytest.approx(2 - 0.5 * MU * G * 0.2, rel=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_rk4_flies_exactly_and_lands_without_sinking(kind):
    turned = random_quaternion(np.random.default_rng(4))
    sim = simulate(FLOOR + free("a", (0, 0, 0.5), shape(kind), turned), mesh_asset(), integrator="rk4")
    run = sim.run(1.0, record=["contacts", "energy"])

    assert run.q[200, 2] == pytest.approx(0.5 - G * 0.2**2 / 2, abs=1e-10)
    assert max(contact.depth for frame in run.contacts for contact in frame) < 1e-4
    # In contact the velocity lags half a step, so the energy of what rolls on unevenly ripples by h m g v / 2.
    ripple = sim.dt * sim.robot.mass * G * np.ptp(run.v[500:, 2]) / 2
    assert (run.energy - np.minimum.accumulate(run.energy)).max() < 1e-3 * run.energy[0] + ripple
