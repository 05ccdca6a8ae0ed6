"""Times the loops that people run, against MuJoCo on the same file, with the same time step and the same commands."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import mujoco
import mujoco.batch
import mujoco.rollout
import numpy as np
from measuring import against, best_times, package_file

import robosim

WORLDS, PERIODS, HOLD = 32, 100, 10  # Each command is held for so many steps.
HEADER = "Dofs", "Model", "One world", "Batch", "Batch, soft, float32"
SHIPPED = {
    "Gymnasium's ant": ("gymnasium", "envs/mujoco/assets/ant.xml"),
    "Gymnasium's humanoid": ("gymnasium", "envs/mujoco/assets/humanoid.xml"),
    "dm_control's quadruped": ("dm_control", "suite/quadruped.xml"),
}
SENSORS = """<sensor><gyro name="gyro" site="imu"/><velocimeter name="velocity" site="imu"/>
<framezaxis name="up" objtype="site" objname="imu"/>{}</sensor>"""
KP, KD = 150.0, 3.0


class Case(NamedTuple):
    """Each world starts at its row of `q`. With `is_torque_driven`, Python turns commands into torques at each step."""

    robot: robosim.Robot
    model: mujoco.MjModel
    q: np.ndarray
    commands: np.ndarray  # Periods × worlds × actuators.
    sensors: tuple[str, ...] = ()
    is_torque_driven: bool = False


class Ours:
    def __init__(self, case, worlds, **options):
        make = robosim.Simulation if worlds is None else partial(robosim.BatchSimulation, worlds=worlds, threads=1)
        self.sim = sim = make(case.robot, dt=case.model.opt.timestep, **options)
        self.q, self.v, self.ctrl = sim.q, sim.v, sim.ctrl
        self.reset, self.step, self.sensor = sim.reset, sim.step, sim.sensor


class Mujoco:
    """Its sensors read as they were before the last step, which spares it the work that we do for the present state."""

    def __init__(self, case, worlds):
        model = case.model
        if worlds is None:
            data = mujoco.MjData(model)
            self.reset, self.step = partial(mujoco.mj_resetData, model, data), partial(mujoco.mj_step, model, data)
        else:
            data = mujoco.batch.Batch(model, worlds, nthread=1, persistent=True)
            self.reset, self.step = data.reset, lambda steps=1: data.step(nstep=steps)
        self.q, self.v, self.ctrl = data.qpos, data.qvel, data.ctrl
        self._sensed = {
            s.name: data.sensordata[..., s.adr[0] :][..., : s.dim[0]] for s in map(model.sensor, case.sensors)
        }

    def sensor(self, name):
        return self._sensed[name].copy()


def play(engine, case):
    worlds = slice(None) if engine.q.ndim > 1 else 0
    engine.reset()
    engine.q[:], angles, speeds = case.q[worlds], engine.q[..., 7:], engine.v[..., 6:]
    for command in case.commands[:, worlds]:
        for name in case.sensors:
            engine.sensor(name)
        if case.is_torque_driven:
            for _ in range(HOLD):
                engine.ctrl[:] = KP * (command - angles) - KD * speeds
                engine.step()
        else:
            engine.ctrl[:] = command
            engine.step(HOLD)


def timed(case, engines, rounds):
    """Return each engine's time for one step of one world."""
    for engine in engines:
        play(engine, case._replace(commands=case.commands[:2]))
    steps = HOLD * len(case.commands) * np.atleast_2d(engines[0].q).shape[0]
    return best_times(*(partial(play, engine, case) for engine in engines), rounds=rounds, warm_up=0) / steps


def row(name, case, **options):
    lone, batches = Ours(case, None, **options), [Ours(case, WORLDS, **options)]
    batches += Ours(case, WORLDS, constraint_model="soft", dtype=np.float32), Mujoco(case, WORLDS)
    batch, training, theirs = timed(case, batches, rounds=2)
    assert not any(engine.sim.diverged.any() for engine in batches[:2]), f"{name} diverges"
    alone = against(*timed(case, [lone, Mujoco(case, None)], rounds=7))
    return name, str(case.robot.nv), lone.sim.constraint_model, alone, against(batch, theirs), against(training, theirs)


def rollouts(case):
    model, ctrl = case.model, case.commands.swapaxes(0, 1).repeat(HOLD, axis=1)
    start, data = np.c_[np.zeros(WORLDS), case.q, np.zeros((WORLDS, model.nv + model.na))], mujoco.MjData(model)
    ours = partial(
        robosim.rollout, case.robot, case.q, None, ctrl.shape[1], ctrl=ctrl, threads=1, dt=model.opt.timestep
    )
    theirs = partial(mujoco.rollout.rollout, model, data, start, ctrl)
    return against(*best_times(ours, theirs, rounds=2, warm_up=0) / (WORLDS * ctrl.shape[1]))


def from_file(path):
    """Commands are random, within 15% of their ranges around those of the first keyframe."""
    model = mujoco.MjModel.from_xml_path(str(path))
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_SENSOR)
    model.opt.solver = mujoco.mjtSolver.mjSOL_NEWTON
    if model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4:
        model.opt.integrator = mujoco.mjtIntegrator.mjINT_EULER
    q, middle = (model.key_qpos[0], model.key_ctrl[0]) if model.nkey else (model.qpos0, np.zeros(model.nu))
    lower, upper = np.where(model.actuator_ctrllimited, model.actuator_ctrlrange.T, (middle - 1, middle + 1))
    noise = np.random.default_rng(1).uniform(-0.15, 0.15, (PERIODS, WORLDS, model.nu))
    commands = np.clip(middle + noise * (upper - lower), lower, upper)
    return Case(robosim.load(path), model, np.tile(q, (WORLDS, 1)), commands)


def shipped_rows(files):
    given = {Path(file).parent.name: file for file in files}
    for name, path in (given | {name: package_file(*place) for name, place in SHIPPED.items()}).items():
        yield *row(name, case := from_file(path)), rollouts(case)


def loop_rows():
    for name in ("four_bar", "delta"):
        case = from_file(package_file("robosim_robots", f"{name}.xml"))
        yield from (row(f"`{name}`", case, constraint_model=kind) for kind in ("rigid", "soft"))


def trotting(is_rough=False, is_torque_driven=False, more_sensors=""):
    """The bundled quadruped at 2 ms. Each world has its own place, pace and stride."""
    random, text = np.random.default_rng(0), Path(package_file("robosim_robots", "quadruped.xml")).read_text()
    heights = " ".join(f"{height:.3f}" for height in random.uniform(0, 1, 81 * 81))
    field = f'<asset><hfield name="rough" nrow="81" ncol="81" size="4 4 .03 .5" elevation="{heights}"/></asset>'
    floor = '<geom type="hfield" hfield="rough" pos="0 0 -.03"/>' if is_rough else '<geom type="plane" size="0 0 1"/>'
    text = text.replace("<worldbody>", f"{field * is_rough}{SENSORS.format(more_sensors)}<worldbody>{floor}")
    text = text.replace('timestep="0.001"', 'timestep="0.002"')
    if is_torque_driven:
        text = text.replace('<position kp="150" kv="3" forcerange="-30 30" inheritrange="1"/>', "")
        text = text.replace("<position ", '<motor ctrlrange="-30 30" ')
    robot, model = robosim.loads(text), mujoco.MjModel.from_xml_string(text)
    q = np.tile(model.qpos0, (WORLDS, 1))
    q[:, :2] = random.uniform(-2, 2, (WORLDS, 2))
    rates, strides = random.uniform(2.5, 4, (WORLDS, 1)), random.uniform(0.05, 0.15, (WORLDS, 1))
    phase = 2 * np.pi * (rates * 0.002 * HOLD * np.arange(PERIODS)[:, None, None] + (0, 0.5, 0.5, 0))
    lift = 0.2 * np.sin(phase).clip(0)
    commands = np.stack([0 * phase, strides * np.cos(phase) + lift, -2 * lift], axis=-1).reshape(PERIODS, WORLDS, 12)
    return Case(robot, model, q, commands, tuple(sensor.name for sensor in robot.sensors), is_torque_driven)


def policy_rows():
    cases = {
        "Servos": trotting(),
        "And an accelerometer": trotting(more_sensors='<accelerometer name="acceleration" site="imu"/>'),
        "Torques from Python": trotting(is_torque_driven=True),
        "Servos, on a height field": trotting(is_rough=True),
    }
    for name, case in cases.items():
        yield from (row(name, case, constraint_model=kind) for kind in ("rigid", "soft"))


def pile_row(count):
    """Boxes that have been dropped into a bin, and have had a second to settle."""
    random, side = np.random.default_rng(0), round((count / 4) ** 0.5)
    cells = np.transpose(np.unravel_index(np.arange(count), (count, side, side)))[:, ::-1]
    places = 0.09 * (cells - ((side - 1) / 2, (side - 1) / 2, -0.6)) + random.uniform(-0.004, 0.004, (count, 3))
    box = '<body pos="{} {} {}" euler="{} {} {}"><freejoint/><geom type="box" size=".03 .025 .02"/></body>'
    wall = '<geom type="plane" size="0 0 1" pos="{} {} 0" zaxis="{} {} 0"/>'
    things = [box.format(*place, *random.uniform(0, 90, 3)) for place in places]
    things += [wall.format(-0.045 * side * x, -0.045 * side * y, x, y) for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))]
    text = f'<mujoco><worldbody><geom type="plane" size="0 0 1"/>{"".join(things)}</worldbody></mujoco>'
    case = Case(robosim.loads(text), mujoco.MjModel.from_xml_string(text), np.zeros(0), np.zeros(0))
    engines = [*(Ours(case, None, constraint_model=kind) for kind in ("rigid", "soft")), Mujoco(case, None)]
    engines[-1].step(450)
    for engine in engines:
        engine.q[:], engine.v[:] = engines[-1].q, engines[-1].v
        engine.step(50)
    rigid, soft, theirs = best_times(*(partial(engine.step, 10) for engine in engines), rounds=3, warm_up=0) / 10
    return str(count), against(rigid, theirs), against(soft, theirs)
