"""Prints the accuracy tables of docs/constraint-models.md and docs/batches.md: python tests/benchmarks/accuracy.py"""

import mujoco
import numpy as np
from lxml import etree
from measuring import package_file, print_table
from stepping import HOLD, trotting

import robosim

DT, STEPS, AT_REST = 1e-3, 10_000, [0, 0, 0, 1, 0, 0, 0]
ROD = '<geom type="capsule" size="0.01" fromto="0 0 0 0.5 0 0" contype="0" conaffinity="0"/>'
PENDULUM = '<mujoco><compiler angle="radian"/><option gravity="0 0 0"/><worldbody><body><joint axis="0 1 0" {}/>'
PENDULUM += ROD + "</body></worldbody></mujoco>"
# Gravity as it is felt on a slope of 25°, where a friction of 0.5 holds up to 26.6°.
SLOPE = """<mujoco><option gravity="4.146 0 -8.891"/><default><geom friction="0.5"/></default><worldbody>
<geom type="plane" size="9 9 1"/><body pos="0 0 0.05"><freejoint/><geom type="box" size="0.1 0.1 0.05"/></body>
</worldbody></mujoco>"""
WEIGHTLESS = '<mujoco><option gravity="0 0 0"/><worldbody><body><freejoint/>{}</body></worldbody></mujoco>'
TUMBLING = WEIGHTLESS.format('<geom type="box" size="0.02 0.05 0.1"/>')
FLAPPING = WEIGHTLESS.format(
    f'{ROD}<body pos="0.5 0 0"><joint axis="0 1 1" stiffness="0.5" springref="60" range="-90 70"/>{ROD}</body>'
)
TAUT = f"""<mujoco><worldbody><body><joint axis="0 1 0"/>{ROD}<body name="end" pos="0.5 0 0"><joint axis="0 1 0"/>{ROD}
</body></body></worldbody><equality><connect body1="end" anchor="0.5 0 0"/></equality></mujoco>"""


def ours(integrator, constraint_model="rigid"):
    def run(text, q, v, tau):
        sim = robosim.Simulation(robosim.loads(text), DT, integrator, constraint_model=constraint_model)
        sim.q, sim.v, sim.tau = q, v, tau
        trajectory = sim.run(STEPS * DT)
        return trajectory.q, trajectory.v

    return run


def theirs(is_tuned, integrator=mujoco.mjtIntegrator.mjINT_EULER):
    """Tuned is as stiff as the step allows, with an elliptic cone and the no-slip pass."""

    def run(text, q, v, tau):
        model = mujoco.MjModel.from_xml_string(text)
        model.opt.timestep, model.opt.integrator = DT, integrator
        if is_tuned:
            model.opt.cone, model.opt.noslip_iterations = mujoco.mjtCone.mjCONE_ELLIPTIC, 20
            for kind in ("eq", "jnt", "dof", "geom"):
                getattr(model, f"{kind}_solref")[:] = 2 * DT, 1
                getattr(model, f"{kind}_solimp")[:, :2] = 0.9999
        data = mujoco.MjData(model)
        data.qpos, data.qvel, data.qfrc_applied = q, v, tau
        frames = [(data.qpos.copy(), data.qvel.copy())]
        for _ in range(STEPS):
            mujoco.mj_step(model, data)
            frames.append((data.qpos.copy(), data.qvel.copy()))
        return tuple(map(np.array, zip(*frames, strict=True)))

    return run


ENGINES = {
    "robosim": ours(None),
    "robosim, RK4": ours("rk4"),
    "robosim, soft": ours(None, "soft"),
    "MuJoCo": theirs(False),
    "MuJoCo, tuned": theirs(True),
    "MuJoCo, tuned, RK4": theirs(True, mujoco.mjtIntegrator.mjINT_RK4),
}


def undamped(name):
    root = etree.parse(package_file("robosim_robots", f"{name}.xml")).getroot()
    etree.strip_attributes(root, "damping", "frictionloss", "range")
    etree.strip_elements(root, "actuator", "keyframe")
    return etree.tostring(root, encoding="unicode")


def judged_by_mujoco(text, q, v):
    """Return the widest gap, and the energy at the end less that at the start as a share of the largest kinetic."""
    model = mujoco.MjModel.from_xml_string(text)
    model.opt.enableflags |= int(mujoco.mjtEnableBit.mjENBL_ENERGY)
    data, gaps, energies = mujoco.MjData(model), [], []
    for data.qpos, data.qvel in zip(q[::10], v[::10], strict=True):
        mujoco.mj_forward(model, data)
        gaps.append(np.linalg.norm(data.efc_pos[: data.ne].reshape(-1, 3), axis=1).max())
        energies.append(data.energy.copy())
    return max(gaps), abs(energies[-1].sum() - energies[0].sum()) / np.max(energies, axis=0)[1]


def drift_of_center(text, q):
    model = mujoco.MjModel.from_xml_string(text)
    data, centers = mujoco.MjData(model), []
    for data.qpos in q[::10]:
        mujoco.mj_forward(model, data)
        centers.append(data.subtree_com[0].copy())
    return np.linalg.norm(np.subtract(centers, centers[0]), axis=1).max()


def rows():
    for name, start in (("four_bar", {"crank": 1.0}), ("delta", {})):
        text = undamped(name)
        robot = robosim.loads(text)
        q, rest = robosim.assemble(robot, start), np.zeros(robot.nv)
        results = [judged_by_mujoco(text, *run(text, q, rest, rest)) for run in ENGINES.values()]
        yield f"`{name}`: widest gap, m", *(f"{gap:.0e}" for gap, _ in results)
        yield f"`{name}`: energy error", *(f"{drift:.0e}" for _, drift in results)
    runs = [run(TAUT, [0, 0], [0, 0], [0, 0]) for run in ENGINES.values()]
    yield "Two bars in line between pins: widest gap, m", *(f"{judged_by_mujoco(TAUT, *run)[0]:.0e}" for run in runs)
    spins = [run(TUMBLING, AT_REST, [0, 0, 0, 27, 29, 22], [0] * 6)[1][:, 3:] for run in ENGINES.values()]
    energies = [spin**2 @ mujoco.MjModel.from_xml_string(TUMBLING).body_inertia[1] for spin in spins]
    yield "A box that tumbles at 45 rad/s: energy error", *(f"{abs(e[-1] / e[0] - 1):.0e}" for e in energies)
    flapping = FLAPPING, [*AT_REST, 0], [0] * 7, [0] * 7, lambda q: drift_of_center(FLAPPING, q)
    cases = {
        "Drift of a weightless robot that flaps, m": flapping,
        "Past a limit at 10 rad/s, rad": (PENDULUM.format('range="-1 1"'), [0], [10], [0], lambda q: q.max() - 1),
        "Creep at 95% of dry friction, rad": (PENDULUM.format('frictionloss="2"'), [0], [0], [1.9], np.max),
        "Creep of a box on a slope, m": (SLOPE, [0, 0, 0.05, 1, 0, 0, 0], [0] * 6, [0] * 6, lambda q: abs(q[-1, 0])),
    }
    for title, (*start, measure) in cases.items():
        figures = (measure(run(*start)[0]) for run in ENGINES.values())
        yield title, *(f"{figure:.0e}" if figure > 0 else "0" for figure in figures)


def single_precision(model):
    """Yield what float32 is off by: against float64, or against what should be."""

    def both(robot, q, v, steps, **options):
        options |= {"constraint_model": model, "every": 10}
        return [robosim.rollout(robot, q, v, steps, dtype=dtype, **options) for dtype in (np.float32, np.float64)]

    arm = robosim.load("arm").with_drives()
    single, double = both(arm, arm.rest_pose, None, STEPS, ctrl=np.full(len(arm.actuators), 0.03))
    yield "An arm's servos, over 10 s: angles, rad", np.abs(single.q - double.q).max()
    single, double = both(
        robosim.load("four_bar"), robosim.load("four_bar").rest_pose, None, STEPS, record=["cycle_gap"]
    )
    yield "The widest gap of `four_bar`, m", np.abs(single.cycle_gap - double.cycle_gap).max()
    single, double = both(robosim.loads(SLOPE), [0, 0, 0.05, 1, 0, 0, 0], None, STEPS, dt=DT)
    yield "Creep of a box on a slope, over 10 s, m", np.abs(single.q - double.q)[..., 0].max()
    dog = trotting()
    for distance in (0, 100):
        q = dog.q + distance * np.eye(dog.robot.nq)[0]
        runs = both(dog.robot, q, None, HOLD * len(dog.commands), ctrl=dog.commands.swapaxes(0, 1), hold=HOLD)
        offs = np.linalg.norm(runs[0].q[:, -1, :3] - runs[1].q[:, -1, :3], axis=1)
        yield f"A trot of 2 s, {distance} m from the origin: the median place, m", np.median(offs)


if __name__ == "__main__":
    print_table(("", *ENGINES), rows())
    pairs = zip(single_precision("rigid"), single_precision("soft"), strict=True)
    print_table(
        ("Float32 differs in", "Rigid", "Soft"), ((name, f"{a:.0e}", f"{b:.0e}") for (name, a), (_, b) in pairs)
    )
