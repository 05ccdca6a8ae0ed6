"""LQR catches the cartpole's pole from a lean of 0.3 rad, at 100 Hz, and brings the cart back to the middle."""

import robosim
from robosim.control import LQR

cartpole = robosim.load("cartpole")
sim = robosim.Simulation(cartpole)
sim.joint("hinge").position = 0.3

run = sim.run(6.0, LQR(cartpole, Q=[10, 10, 1, 1], R=0.1), control_rate=100, record=["torque"])

print(f"lean: {run['hinge'][-1]:.1e} rad, cart: {run['slider'][-1]:.1e} m")
print(f"hardest push: {abs(run.effort('slider')).max():.1f} N")
