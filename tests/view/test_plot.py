import numpy as np
import pytest
from PIL import Image

import robosim
from robosim.view.plot import plot_figure, write_plot
from support.signal_robot import JOINT, signal_urdf


def test_a_spike_in_a_long_run_is_drawn_and_flagged_against_its_limit():
    time = np.linspace(0, 100, 100_001)
    q, v = np.sin(time)[:, None], np.cos(time)[:, None]
    v[54_321] = 3.5
    position, velocity = plot_figure(robosim.loads(signal_urdf()), robosim.Trajectory(time, q, v)).axes

    assert (position.get_title("left"), position.get_title("right")) == (
        f"{JOINT[:15]}…{JOINT[-16:]} position",
        "limits -1 to 1.5",
    )
    assert velocity.get_title("right") == "beyond ±3"
    assert velocity.lines[0].get_ydata().max() == 3.5
    assert sorted(line.get_ydata()[0] for line in velocity.lines[1:]) == [-3, 3]


def test_a_mechanism_gets_torque_energy_and_gap():
    time, values = np.arange(3.0), np.zeros((3, 3))
    run = robosim.Trajectory(time, values, values, torque=values, energy=time, cycle_gap=time)
    titles = [axes.get_title("left") for axes in plot_figure(robosim.load("four_bar"), run).axes]

    assert titles[-3:] == ["rocker torque", "energy (J)", "loop gap (m)"]


def test_the_suffix_picks_the_format_and_odd_names_are_no_formulas(tmp_path):
    robot, run = robosim.loads(signal_urdf()), robosim.Trajectory(np.zeros(1), np.zeros((1, 1)), np.zeros((1, 1)))
    write_plot(robot, run, tmp_path / "run.PNG")

    assert Image.open(tmp_path / "run.PNG").format == "PNG"
    with pytest.raises(robosim.RobosimError, match=r"\.png"):
        write_plot(robot, run, tmp_path / "run.txt")
