"""What `Simulation` refuses, and how it fails."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import robosim
from support.interrupts import ctrl_c_soon
from support.mechanisms import INTEGRATORS, bar, block, busy_linkage, rig, started, toys
from support.scenarios import scenario

BAD_URDF = """<robot name="bad">
  <link name="base"/>
  <link name="arm">{}</link>
  <joint name="elbow" type="revolute"><parent link="base"/><child link="arm"/>
    <limit lower="{}" upper="1" effort="1" velocity="1"/><dynamics damping="{}"/></joint>
</robot>"""
INERTIAL = '<inertial><mass value="{}"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>'


@pytest.mark.parametrize(
    ("options", "words"),
    [
        *(({"dt": dt}, "dt must be a positive") for dt in (0, -1, np.nan, np.inf)),
        ({"integrator": "euler"}, "None or 'rk4'"),
        ({"gravity": -9.81}, "three finite numbers"),
        ({"gravity": (0, 0, np.nan)}, "three finite numbers"),
        ({"disable": ["contact"]}, "cannot disable 'contact'; the choices are contacts"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(ValueError, match=words):
        robosim.Simulation(toys(), **options)


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (("", -1, 0), "link 'arm'.*3.*no inertia.*fill_inertia"),
        ((INERTIAL.format(-1), -1, 0), "link 'arm'.*negative mass"),
        ((INERTIAL.format(1), 2, 0), "joint 'elbow'.*limits 2 to 1"),
        ((INERTIAL.format(1), "nan", 0), "joint 'elbow'.*limits nan"),
        ((INERTIAL.format(1), -1, -1), "joint 'elbow'.*negative damping"),
    ],
)
def test_what_cannot_be_simulated_is_refused_by_name(parts, words):
    robot = robosim.loads(BAD_URDF.format(*parts))
    with pytest.raises(robosim.SimulationError, match=words):
        robosim.Simulation(robot)


def test_a_path_is_not_a_robot():
    with pytest.raises(TypeError, match=r"robosim\.load"):
        robosim.Simulation("arm")


@pytest.mark.parametrize("name", ["q", "v", "tau", "ctrl"])
def test_bad_assignments_change_nothing(name):
    sim = robosim.Simulation(busy_linkage())
    size = len(getattr(sim, name))
    for bad in (1.0, np.ones(size + 1), np.ones((1, size)), [1.0] * (size - 1) + [np.inf], ["x"] * size, None):
        with pytest.raises(ValueError, match=f"^{name}"):
            setattr(sim, name, bad)
    assert_array_equal(getattr(sim, name), 0)


@pytest.mark.parametrize(("name", "owner"), [("q", "coupler"), ("v", "coupler"), ("tau", "coupler"), ("ctrl", "weak")])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_bad_number_written_in_place_is_named_and_can_be_corrected(name, owner, value):
    sim, clean = robosim.Simulation(busy_linkage()), robosim.Simulation(busy_linkage())
    getattr(sim, name)[1] = value
    with pytest.raises(ValueError, match=f"'{owner}'.*{name}"):
        sim.step(5)
    getattr(sim, name)[1] = 0
    assert_array_equal(sim.run(0.02).q, clean.run(0.02).q)


def test_a_zero_quaternion_is_refused_and_a_long_one_is_normalised():
    sim = robosim.Simulation(toys())
    sim.q[10:] = 0
    with pytest.raises(ValueError, match="quaternion of joint 'ball'"):
        sim.step()
    sim.q[10:] = 3
    sim.step()
    assert sim.q[10:] == pytest.approx([0.5] * 4)


@pytest.mark.parametrize("count", [-1, 1.5, "2", 2**70])
def test_a_bad_count_of_steps_is_refused(count):
    with pytest.raises((ValueError, TypeError), match="n must be"):
        robosim.Simulation(toys()).step(count)


def test_a_misspelt_attribute_is_not_taken_silently():
    with pytest.raises(AttributeError):
        robosim.Simulation(toys()).qpos = np.zeros(14)


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_divergence_names_time_and_joint_and_keeps_the_last_good_state(integrator):
    runaway = '<actuator><general joint="wild" biastype="affine" biasprm="0 1e4 0"/></actuator>'
    robot = rig(block("calm") + block("wild"), runaway)
    sim, again = (started(robot, [0, 1], [1, 0], integrator=integrator) for _ in range(2))
    with pytest.raises(robosim.SimulationError, match=r"t = 0\.\d+ s, at joint 'wild'"):
        sim.step(5000)
    again.step(round(sim.time / sim.dt))
    assert_array_equal([sim.q, sim.v], [again.q, again.v])
    sim.q = sim.v = [0, 0]
    sim.step(10)
    assert sim.time == pytest.approx(again.time + 0.01)


def test_two_joints_on_one_axis_with_no_mass_between_are_named():
    robot = rig(bar("a", (0, 0), (1, 0), joint='/><joint name="twin" axis="0 1 0"'))
    with pytest.raises(robosim.SimulationError, match=r"'(a|twin)'.*inertia"):
        robosim.Simulation(robot).step(100)


@pytest.mark.parametrize("name", ["smooth", "everything", "contact"])
def test_ctrl_c_stops_an_endless_step_at_a_whole_step(name):
    sim, again = scenario(name).simulations(1)[0], scenario(name).simulations(1)[0]
    with ctrl_c_soon():
        sim.step(10**12)
    again.step(round(sim.time / sim.dt))
    assert sim.time > 0
    assert_array_equal(sim.q, again.q)


def test_each_python_thread_may_step_its_own_simulation_of_one_robot():
    expected = [sim.run(0.3).q for sim in scenario("everything").simulations(4)]
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(lambda sim: sim.run(0.3).q, scenario("everything").simulations(4))), expected)


def test_arrays_outlive_their_simulation():
    q = started(rig(block("a")), [7.0]).q
    for _ in range(20):
        robosim.Simulation(rig(block("a"))).step()
    assert q[0] == 7


def test_a_joint_handle_reads_and_writes_its_own_entries():
    sim = robosim.Simulation(rig(block("a", kind="ball") + block("b", mass=2)))
    joint = sim.joint("b")
    joint.position, joint.velocity, joint.torque = 1, 2, 4
    sim.step(500)
    assert (joint.velocity, sim.v[3], sim.q[4]) == pytest.approx((3, 3, 2.25), abs=1e-3)
    assert_array_equal(sim.joint("a").position, [1, 0, 0, 0])


def test_load_and_validate_never_import_the_compiler():
    script = """if True:
        import sys, robosim
        for name in ("arm", "delta"):
            robosim.load(name).with_drives().mobility, robosim.validate(name)
        sys.exit("llvmlite" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def arm_without_inertials(tip=""):
    """An industrial arm as vendors ship it, with its meshes left behind. Its wrist starts with two axes in line."""
    places = [(0, 0, 0.3), (0.1, 0, 0), (0, 0, 0.5), (0.1, 0, 0.05), (0.4, 0, 0), (0.1, 0, 0)]
    axes, shape = ["0 0 1", "0 1 0", "0 1 0", "1 0 0", "0 1 0", "1 0 0"], '<mesh filename="absent.stl"/>'
    parts = [
        f'<link name="l{i}"><collision><geometry>{shape}</geometry></collision>{tip * (i == 6)}</link>'
        for i in range(7)
    ]
    parts += [
        f'<joint name="j{i}" type="revolute"><parent link="l{i}"/><child link="l{i + 1}"/><origin xyz="{x} {y} {z}"/>'
        f'<axis xyz="{axes[i]}"/><limit lower="-2" upper="2" effort="0" velocity="3"/></joint>'
        for i, (x, y, z) in enumerate(places)
    ]
    return f'<robot name="vendor">{"".join(parts)}</robot>'


@pytest.mark.parametrize("base", ["fixed", "floating"])
def test_an_arm_without_inertials_falls_calmly_once_they_are_filled_in(base):
    sim = robosim.Simulation(robosim.loads(arm_without_inertials(), base=base, fill_inertia=True))
    sim.v[:] = 0.3
    assert np.linalg.cond(sim.dynamics.mass_matrix(sim.q)) < 1e9
    assert np.abs(sim.run(2.0).v).max() < 200


def test_an_arm_without_inertials_but_for_its_tip_is_refused():
    with pytest.raises(robosim.SimulationError, match="fill_inertia"):
        robosim.Simulation(robosim.loads(arm_without_inertials(INERTIAL.format(1))))
