"""Times what is called between steps: readings and controllers."""

from functools import partial

import numpy as np
from measuring import best_times, figure
from stepping import trotting

import robosim
from robosim import control

CALLS, STEPS = 1000, 1000


def reading_rows():
    """Each is taken for a state that it has been taken for before, so this is what asking costs."""
    case, foot, point = trotting(), "front_left_foot", np.array([0.0, 0.0, -0.02])
    sim = robosim.Simulation(case.robot)
    sim.step(200)
    body, dynamics = sim.body(foot), sim.dynamics
    calls = {
        "`step()`, for comparison": sim.step,
        "`sensor`": partial(sim.sensor, "gyro"),
        "`imu`": partial(sim.imu, "imu"),
        "`contact_forces`": sim.contact_forces,
        "`joint_wrench`": partial(sim.joint_wrench, "front_left_knee"),
        "A body's `pose`": lambda: body.pose,
        "A body's `linear_velocity`": lambda: body.linear_velocity,
        "`jacobian` at a point": partial(dynamics.jacobian, sim.q, foot, point),
    }
    for name, call in calls.items():
        yield name, figure(1e6 * best_times(lambda call=call: [call() is None for _ in range(CALLS)])[0] / CALLS)


def controller_rows():
    """A plain step is one of `run` without a controller, under steady torques that hold the robot up."""
    arm, dog, cartpole = map(robosim.load, ("arm", "quadruped", "cartpole"))
    goals = {"shoulder_pan": 1.0, "elbow": -0.8}, {"shoulder_lift": 0.6, "wrist_turn": 1.0}
    pose = robosim.Dynamics(arm).link_pose(arm.configuration(goals[0]), "tool")
    cases = {
        "`GravityCompensation`": (arm, control.GravityCompensation(arm)),
        "`JointPD`": (arm, control.JointPD(arm, goals[0])),
        "`ComputedTorque`, `PointToPoint`": (arm, control.ComputedTorque(arm, control.PointToPoint(arm, {}, *goals))),
        "`ComputedTorque`, `TimeOptimal`": (arm, control.ComputedTorque(arm, control.TimeOptimal(arm, [{}, *goals]))),
        "`OperationalSpace`": (arm, control.OperationalSpace(arm, "tool", pose)),
        "`Impedance`": (arm, control.Impedance(arm, "tool", pose, (500, 20))),
        "`Grip`": (arm, control.Grip(arm, ("left_finger", "right_finger"), -10)),
        "`LQR`, cart-pole": (cartpole, control.LQR(cartpole)),
        "`JointPD`, standing quadruped": (dog, control.JointPD(dog)),
    }
    for name, (robot, controller) in cases.items():
        sim = robosim.Simulation(robot, ground=robot is dog)

        def run(controller, sim=sim):
            sim.reset()
            sim.tau = sim.dynamics.gravity_torque(sim.q) * (sim.robot is not dog)
            sim.run(STEPS * sim.dt, controller)

        controlled, plain = best_times(partial(run, controller), partial(run, None), rounds=5) / STEPS
        yield name, figure(1e6 * controlled), figure(1e6 * plain), f"{controlled / plain:.1f}"
