"""With ROBOSIM_INTERPRETED=1 the kernels run as plain Python, and give what their machine code does."""

import json
import os
import subprocess
import sys

import numpy as np

PROGRAM = """
import json, warnings, numpy as np, robosim
warnings.simplefilter("ignore")
random, results = np.random.default_rng(0), {}
pile = robosim.loads('''<mujoco><worldbody>
  <body pos="0 0 .05"><freejoint/><geom type="box" size=".05 .05 .05"/></body>
  <body pos=".01 0 .15"><freejoint/><geom type="cylinder" size=".03 .05"/></body></worldbody></mujoco>''')
robots = {name: robosim.load(name) for name in ("quadruped", "four_bar", "arm")}
for name, robot in (robots | {"pile": pile}).items():
    sim = robosim.Simulation(robot, ground=name in ("quadruped", "pile"), integrator="rk4" if name == "arm" else None)
    if name == "quadruped":
        sim.place_on_ground(0.0)
    sim.v, sim.ctrl = 0.1 * random.normal(size=robot.nv), 0.1 * random.normal(size=len(sim.ctrl))
    sim.step(6)
    results[name] = [*sim.q, *sim.v, sim.energy(), *sim.efforts(), *sim.dynamics.mass_matrix(sim.q).ravel()]
print(json.dumps(results))
"""

DEBUGGED = """
import sys, robosim
def at_breakpoint(frame, event, argument):
    if frame.f_code.co_name == "take_step":
        world = frame.f_locals["world"]
        print(world.dt, world.q[1], len(world.mechanisms[0].dofs))
sim = robosim.Simulation(robosim.load("cartpole"), dt=0.004)
sim.q = 0.0, 0.25
sys.settrace(at_breakpoint)
sim.step()
"""


def printed(program, **variables):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=os.environ | variables)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_compiled_kernels_agree_with_the_interpreted_ones(tmp_path):
    interpreted = json.loads(printed(PROGRAM, ROBOSIM_INTERPRETED="1", ROBOSIM_CACHE=str(tmp_path)))
    assert not list(tmp_path.glob("kernels/*"))
    for name, compiled in json.loads(printed(PROGRAM)).items():
        # Only machine code fuses a product with a sum, and contacts are solved to 1e-7 m/s.
        np.testing.assert_allclose(compiled, interpreted[name], rtol=0, atol=1e-8, err_msg=name)


def test_a_debugger_sees_a_kernel_and_its_records():
    assert printed(DEBUGGED, ROBOSIM_INTERPRETED="1") == "0.004 0.25 2\n"
