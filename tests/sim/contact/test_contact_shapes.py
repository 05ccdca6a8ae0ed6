"""Every pair of shapes: at rest, dropped, in collision, fast, and overlapping at the start."""

from itertools import combinations_with_replacement, product

import numpy as np
import pytest
import trimesh

import robosim
from support.contact_scenes import (
    CORNERS,
    FLOOR,
    KINDS,
    G,
    free,
    lowest_heights,
    mesh_asset,
    random_quaternion,
    reach,
    shape,
    simulate,
    support_from_world,
    words,
)

UP = np.array([0.0, 0.0, 1.0])
CURVED_DIP = 3e-4  # A rim's lowest point moves within a step, which contacts found at its start cannot foresee.
PAIRS = list(combinations_with_replacement(KINDS, 2))


def table(kind, scale=1.0):
    """Return a wide shape whose flat top is z = 0."""
    if kind == "plane":
        return FLOOR
    size = {"box": (3, 3, 0.1), "cylinder": (3, 0.1)}[kind]
    return f'<geom type="{kind}" size="{words(np.multiply(size, scale))}" pos="0 0 {-0.1 * scale}"/>'


@pytest.mark.parametrize(("below", "above"), list(product(KINDS, KINDS)))
def test_a_shape_rests_on_top_of_another(below, above):
    height = reach(below, UP) + reach(above, -UP)
    guided = '<joint type="slide" axis="0 0 1"/>'  # Round on round would roll off.
    sim = simulate(
        f'<geom {shape(below)}/><body pos="0 0 {height + 0.02}">{guided}<geom {shape(above)}/></body>', mesh_asset()
    )
    run = sim.run(0.3)

    assert run.q.min() > -0.02 - 2e-5
    assert sim.q[0] == pytest.approx(-0.02, abs=2e-5)
    assert abs(sim.v[0]) < 1e-5
    assert support_from_world(sim)[2] == pytest.approx(sim.robot.mass * G, rel=1e-4)


@pytest.mark.parametrize(("below", "above"), list(product(("box", "cylinder", "mesh"), repeat=2)))
def test_flat_faces_rest_still_when_turned_and_off_centre(below, above):
    turned = (np.cos(0.3), 0, 0, np.sin(0.3))
    bodies = free("below", (0, 0, 0.05), shape(below)) + free("above", (0.025, 0.01, 0.15), shape(above), turned)
    sim = simulate(FLOOR + bodies, mesh_asset())
    run = sim.run(1.0)

    assert np.abs(run.q - run.q[0]).max() < 2e-5
    assert np.abs(sim.v).max() < 1e-5


@pytest.mark.parametrize("scale", [0.02, 1.0, 50.0])
@pytest.mark.parametrize("floor", ["plane", "box", "cylinder"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_dropped_shape_neither_sinks_nor_gains_energy_and_comes_to_rest(kind, floor, scale):
    """Time goes with the root of the scale, so all three sizes should behave alike."""
    rng, beat = np.random.default_rng(KINDS.index(kind)), np.sqrt(scale)
    bodies = table(floor, scale) + free("a", (0, 0, 0.3 * scale), shape(kind, scale))
    rolls = kind not in ("box", "mesh")  # These stop only through torsional and rolling friction.
    friction = words((0.5, 0.005 * scale, 0.005 * scale))
    sim = simulate(bodies, mesh_asset(CORNERS * scale), friction, 6 if rolls else 3, dt=1e-3 * beat)
    for _ in range(3):
        sim.reset()
        sim.q[3:], sim.v[3:] = random_quaternion(rng), rng.normal(size=3) * 3 / beat
        run = sim.run(3.0 * beat, record=["energy"])
        unit = sim.robot.mass * G * 0.3 * scale

        assert lowest_heights(kind, run.q, scale).min() > -(CURVED_DIP if kind == "cylinder" else 1e-4) * scale
        assert (run.energy - np.minimum.accumulate(run.energy)).max() < 1e-3 * unit
        assert abs(lowest_heights(kind, run.q[-1:], scale)[0]) < 2e-5 * scale
        assert np.abs(sim.v[:3]).max() < 1e-4 * beat and np.abs(sim.v[3:]).max() < 1e-3 / beat


def momentum(sim):
    """Return the linear momentum, and the angular momentum about the origin."""
    total = np.zeros(6)
    for link in sim.robot.links:
        body = sim.body(link.name)
        R_WL, linear = body.pose[:3, :3], link.mass * body.linear_velocity
        center = body.pose[:3, 3] + R_WL @ link.center_of_mass
        total += np.r_[linear, np.cross(center, linear) + R_WL @ link.inertia @ R_WL.T @ body.angular_velocity]
    return total


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_a_collision_in_space_keeps_momentum_loses_energy_and_leaves_no_overlap(first, second):
    rng = np.random.default_rng(PAIRS.index((first, second)))
    bodies = free("a", (0, 0, 0), shape(first)) + free("b", (0.3, 0, 0), shape(second))
    sim = simulate(bodies, mesh_asset(), gravity=(0, 0, 0))
    for _ in range(4):
        sim.reset()
        sim.q[3:7], sim.q[10:], sim.q[8:10] = (
            random_quaternion(rng),
            random_quaternion(rng),
            rng.uniform(-0.04, 0.04, 2),
        )
        sim.v[0] = 2.0
        before = momentum(sim)
        run = sim.run(0.2, record=["energy"])

        assert sim.v[6] > 0.05
        assert momentum(sim) == pytest.approx(before, abs=1e-3 * before[0])
        assert run.energy.max() < 1.0001 * run.energy[0] and run.energy[-1] < run.energy[0]
        assert min(sim.dynamics.distance(q, "a", "b") for q in run.q[::2]) > -CURVED_DIP


@pytest.mark.parametrize("kind", KINDS)
def test_a_fast_small_shape_does_not_pass_a_thin_plate(kind):
    rng = np.random.default_rng(1)
    bodies = '<geom type="box" size="5 5 0.001" pos="0 0 -0.001"/>' + free("a", (0, 0, 0.5), shape(kind, 0.2))
    sim = simulate(bodies, mesh_asset(CORNERS * 0.2))
    for speed in (10, 30, 100, 100):  # Up to five times its own size in a step.
        sim.reset()
        sim.q[2], sim.q[3:], sim.v[2] = rng.uniform(0.3, 0.4), random_quaternion(rng), -speed
        run = sim.run(0.05)

        assert run.q[:, 2].min() > 0, f"it went through at {speed} m/s"


def test_two_bullets_meet_head_on():
    ball = 'size="0.005"'
    sim = simulate(free("a", (-0.53, 0, 0), ball) + free("b", (0.5, 0, 0), ball), gravity=(0, 0, 0))
    sim.v[0], sim.v[6] = 100, -100
    sim.step(20)

    assert sim.q[7] - sim.q[0] == pytest.approx(0.01, abs=1e-5)


def test_a_struck_ball_does_not_pass_the_wall_behind_it():
    bodies = free("hammer", (-0.52, 0, 0), 'size="0.01" mass="10"') + free("ball", (0, 0, 0), 'size="0.01" mass="0.1"')
    sim = simulate('<geom type="box" size="0.001 1 1" pos="0.031 0 0"/>' + bodies, gravity=(0, 0, 0))
    sim.v[0] = 50

    assert sim.run(0.03)["ball"][:, 0].max() < 0.021


@pytest.mark.parametrize("kind", ["sphere", "box"])
def test_a_near_miss_leaves_a_fast_body_alone(kind):
    """Contacts are found a step ahead, which must not make shapes any larger."""
    clear = reach(kind, UP) + 0.05 + 0.002
    sim = simulate(f"<geom {shape('box')}/>" + free("a", (-0.5, 0, clear), shape(kind)), gravity=(0, 0, 0))
    for start in np.linspace(-0.5, -0.49, 7):
        sim.reset()
        sim.q[0], sim.v[0] = start, 10.0
        sim.step(100)

        assert sim.v == pytest.approx([10, 0, 0, 0, 0, 0], abs=1e-9)


@pytest.mark.parametrize("kind", ["sphere", "box", "cylinder"])
def test_a_body_glides_over_the_seam_between_two_tiles(kind):
    tiles = "".join(f'<geom type="box" size="0.5 0.5 0.05" pos="{x} 0 -0.05"/>' for x in (-0.5, 0.5))
    sim = simulate(tiles + free("a", (-0.3007, 0, reach(kind, -UP)), shape(kind)), condim=1)
    sim.v[0] = 2.0
    run = sim.run(0.3)

    assert sim.v[0] == pytest.approx(2.0, rel=1e-2)
    assert np.ptp(run.q[:, 2]) < 1e-4


@pytest.mark.parametrize("offset", [(0.03, 0.01, 0.02), (0, 0, 0)], ids=["deep", "concentric"])
@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_overlap_at_the_start_is_removed_without_a_launch(first, second, offset):
    turned = random_quaternion(np.random.default_rng(2))
    bodies = free("a", (0, 0, 0), shape(first)) + free("b", offset, shape(second), turned)
    sim = simulate(bodies, mesh_asset(), gravity=(0, 0, 0))
    run = sim.run(0.5)

    assert np.abs(run.v).max() < 1e-9
    assert -2e-5 < sim.dynamics.distance(sim.q, "a", "b") < 1e-3


@pytest.mark.parametrize("kind", KINDS)
def test_a_buried_shape_rises_to_the_floor_and_no_further(kind):
    turned = random_quaternion(np.random.default_rng(3))
    sim = simulate(FLOOR + free("a", (0, 0, -0.3), shape(kind), turned), mesh_asset())
    heights = lowest_heights(kind, sim.run(1.0).q)

    assert heights.max() < 1e-3 and abs(heights[-1]) < 2e-5


def test_a_box_that_cannot_get_out_stays_calm():
    walls = "".join(f'<geom type="box" size="0.1 1 1" pos="{x} 0 0"/>' for x in (-0.18, 0.18))
    sim = simulate(FLOOR + walls + free("a", (0, 0, 0.05)))
    run = sim.run(0.5)

    assert np.abs(run.v).max() < 1e-3 and np.abs(run.q - run.q[0]).max() < 0.011


def mesh_robot(folder, mesh):
    mesh.export(folder / "part.stl")
    inertia = '<inertia ixx="0.003" iyy="0.003" izz="0.003" ixy="0" ixz="0" iyz="0"/>'
    (folder / "part.urdf").write_text(
        f'<robot name="part"><link name="part"><inertial><mass value="1"/>{inertia}</inertial>'
        '<collision><geometry><mesh filename="part.stl"/></geometry></collision></link></robot>'
    )
    return robosim.load(folder / "part.urdf", base="floating")


def _rounded_slab():
    ball = trimesh.creation.icosphere(4, 0.02)
    return trimesh.convex.convex_hull(ball.vertices + np.sign(ball.vertices) * (0.08, 0.06, 0.01))


def _scanned_box():
    points = trimesh.creation.box((0.2, 0.16, 0.06)).subdivide_to_size(0.02).vertices
    return trimesh.convex.convex_hull(points + np.random.default_rng(0).normal(size=points.shape) * 1e-5)


MESHES = {
    "disc of 2000 corners": lambda: trimesh.creation.cylinder(0.1, 0.04, sections=1000),
    "rounded slab": _rounded_slab,
    "finely divided box": lambda: trimesh.creation.box((0.2, 0.16, 0.06)).subdivide_to_size(0.02),
    "scanned box": _scanned_box,
    "flat sheet": lambda: trimesh.Trimesh(CORNERS[:4] * (1, 1, 0), [(0, 1, 2), (1, 3, 2)]),
}


@pytest.mark.parametrize("floor", ["plane", "box"])
@pytest.mark.parametrize("name", MESHES)
def test_large_and_flat_meshes_come_to_rest(name, floor, tmp_path):
    mesh = MESHES[name]()
    scene = mesh_robot(tmp_path, mesh).attach(
        robosim.loads(f"<mujoco><worldbody><body>{table(floor)}</body></worldbody></mujoco>"), None
    )
    sim = robosim.Simulation(scene)
    sim.q[2], sim.q[3:] = 0.1, (0.99, 0.1, 0.05, 0.08)
    run = sim.run(2.0, every=5, record=["poses"])
    heights = (run.pose("part")[:, 2] @ np.c_[mesh.vertices, np.ones(len(mesh.vertices))].T).min(axis=1)

    assert heights.min() > -1e-4 and abs(heights[-1]) < 2e-5
    assert np.abs(run.v[-20:]).max() < 1e-3
