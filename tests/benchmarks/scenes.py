"""Times steps on fine meshes, pictures and plans."""

import numpy as np
from measuring import best_times, figure, print_table

import robosim
from robosim import objects
from robosim.control import plan


def best(work, rounds=3):
    return best_times(work, rounds=rounds, warm_up=0)[0]


def step_on(terrain, thing):
    sim = robosim.Simulation(terrain.attach(thing, None, (0.3, 0.2, 0.15)))
    sim.step(500)
    state = sim.save_state()
    return 1e3 * best(lambda: (sim.restore_state(state), sim.step(1000)))


def terrains(count):
    x = np.linspace(-1, 1, count)
    bumps = 0.03 * np.sin(9 * x) * np.cos(7 * x[:, None]) + 0.1 * (x**2 + x[:, None] ** 2)
    return {"flat": objects.terrain(0 * bumps, (2, 2)), "bumps": objects.terrain(bumps, (2, 2))}


def plans():
    cell = robosim.load("arm").attach(objects.box((0.5, 0.001, 0.6)), None, (0.5, 0, 0.3))
    ends = [{"shoulder_pan": side, "shoulder_lift": 0.6, "gripper": 0.02} for side in (0.9, -0.9)]
    return np.median([best(lambda seed=seed: plan(cell, *ends, seed=seed, ground=True)) for seed in range(20)])


def print_tables(files):
    things = {"ball": objects.sphere(0.05, mass=1), "box": objects.box((0.1,) * 3, mass=1)}
    things |= {"cylinder": objects.cylinder(0.05, 0.1, mass=1), "quadruped": robosim.load("quadruped")}
    coarse, fine = terrains(51), terrains(501)
    step_on(coarse["bumps"], things["box"])
    building = best(lambda: robosim.Simulation(fine["bumps"].attach(things["box"], None)), 1)
    print(f"Building on 500,000 triangles: {building:.1f} s\n")
    grounds = [terrain[kind] for kind in fine for terrain in (coarse, fine)]
    rows = ((name, *(figure(step_on(ground, thing)) for ground in grounds)) for name, thing in things.items())
    print_table(("A step, µs", "Flat, 5,000", "Flat, 500,000", "Bumps, 5,000", "Bumps, 500,000"), rows)
    print(f"A plan round a wall: {1e3 * plans():.2g} ms")
    for file in files:
        sim = robosim.Simulation(robosim.load(file), ground=True)
        first, later = (best(lambda sim=sim: sim.render(size=(320, 240)), rounds) for rounds in (1, 10))
        print(f"{file}: the first picture {first:.2g} s, then {1e3 * later:.2g} ms")
