"""A drone finds its attitude from its IMU alone, levels itself, and hovers at 1 m by its rangefinder."""

import numpy as np

import robosim

ROTORS = [(0.12, 0.12, 1), (-0.12, 0.12, -1), (-0.12, -0.12, 1), (0.12, -0.12, -1)]  # x, y and the way it turns.
SITES = "".join(f'<site name="r{k}" pos="{x} {y} 0"/>' for k, (x, y, _) in enumerate(ROTORS))
MOTORS = "".join(
    f'<motor site="r{k}" gear="0 0 1 0 0 {0.02 * way}" ctrlrange="0 8"/>' for k, (*_, way) in enumerate(ROTORS)
)
DRONE = f"""<mujoco><option density="1.2"/><worldbody><body name="drone" pos="0 0 0.3"><freejoint/>
  <geom type="box" size="0.12 0.12 0.02" mass="1"/><site name="imu"/><site name="down" euler="180 0 0"/>{SITES}
</body></worldbody><actuator>{MOTORS}</actuator><sensor><gyro name="gyro" site="imu"/>
<accelerometer name="felt" site="imu"/><rangefinder name="range" site="down"/></sensor></mujoco>"""

sim = robosim.Simulation(robosim.loads(DRONE), ground=True)
sim.v[3:] = 3, -2, 1  # It is thrown up tumbling.
mixer = np.linalg.inv([(1, y, -x, 0.02 * way) for x, y, way in ROTORS]).T
up, state, period = np.array([0.0, 0.0, 1.0]), np.array([0.3, 0.0]), 0.004  # The state is its height and climb.


def fly(sim):
    spin = sim.sensor("gyro")
    up[:] -= period * np.cross(spin, up)
    up[:] /= np.linalg.norm(up)
    miss = sim.sensor("range")[0] * up[2] - state[0]  # The rangefinder keeps the IMU's sums from drifting.
    state[:] += period * np.array([state[1] + 8 * miss, sim.sensor("felt") @ up - 9.81 + 16 * miss])
    thrust = 9.81 + 9 * (1 - state[0]) - 6 * state[1]
    sim.ctrl = mixer @ np.r_[thrust, 1.2 * np.cross((0, 0, 1), up) - 0.15 * spin]


run = sim.run(5.0, fly, control_rate=1 / period, record=["sensordata"])
print(f"it hovers at {run.sensor('range')[-1, 0]:.3f} m")
