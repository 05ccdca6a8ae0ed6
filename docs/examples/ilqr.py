"""Iterative LQR on the derivatives of a step: it swings the cartpole up, and moves the arm to a pose."""

import numpy as np

import robosim


def ilqr(sim, goal, controls, Q, R, Q_end, iterations=60):
    """Return the controls with the least quadratic cost about the state `goal`, and the states that they lead to."""
    start, weights = sim.save_state(), [Q] * len(controls) + [Q_end]

    def play(policy):
        sim.restore_state(start)
        x, u, models = [np.r_[sim.q, sim.v] - goal], [], []
        for k in range(len(controls)):
            sim.ctrl = policy(k, x[k])
            u.append(sim.ctrl.copy())
            models.append(sim.step_derivatives())
            sim.step()
            x.append(np.r_[sim.q, sim.v] - goal)
        return np.sum(weights * np.square(x)) + R * np.sum(np.square(u)), x, u, models

    cost, x, u, models = play(lambda k, _: controls[k])
    for _ in range(iterations):
        slope, curvature, steps, gains = Q_end * x[-1], np.diag(Q_end), {}, {}
        for k, model in reversed(list(enumerate(models))):
            A, B = model.A, model.B
            H, G, g = R * np.eye(len(u[k])) + B.T @ curvature @ B, B.T @ curvature @ A, R * u[k] + B.T @ slope
            steps[k], gains[k] = -np.linalg.solve(H, g), -np.linalg.solve(H, G)
            slope = Q * x[k] + A.T @ slope + G.T @ steps[k]
            curvature = np.diag(Q) + A.T @ curvature @ A + G.T @ gains[k]
        for share in 0.5 ** np.arange(8):
            trial = play(lambda k, now: u[k] + share * steps[k] + gains[k] @ (now - x[k]))  # noqa: B023
            if trial[0] < cost:
                break
        if trial[0] > 0.999 * cost:
            break
        cost, x, u, models = trial
    return np.array(u), x + goal


sim = robosim.Simulation(robosim.load("cartpole"), dt=0.02, disable=["limits"])
sim.q = 0, np.pi
_, swing = ilqr(sim, np.zeros(4), np.full((100, 1), 0.1), np.array([10, 1, 0, 0]), 0.1, np.full(4, 1000))
print(f"the pole ends {abs(swing[-1, 1]):.3f} rad from upright")

arm = robosim.load("arm").with_locked_joints("gripper").with_drives("torque")
sim = robosim.Simulation(arm, dt=0.02, disable=["friction"])
pose = robosim.control.inverse_kinematics(arm, "tool", (0.4, 0.2, 0.3)).q
holding = np.tile(sim.dynamics.gravity_torque(sim.q), (50, 1))
_, reach = ilqr(sim, np.r_[pose, np.zeros(6)], holding, np.repeat([0, 0.1], 6), 0.001, np.repeat([1e4, 100], 6))
miss = np.linalg.norm(sim.dynamics.link_pose(reach[-1, :6], "tool")[:3, 3] - (0.4, 0.2, 0.3))
print(f"the tool ends {1000 * miss:.2f} mm from its goal")
