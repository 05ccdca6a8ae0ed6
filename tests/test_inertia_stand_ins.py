"""`fill_inertia` leaves a mass matrix that can be inverted, even where there are no shapes to go by."""

import numpy as np
import pytest

import robosim

HEAVY = '<inertial><mass value="2"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>'


def chain(first="", second="", kind="continuous", offset=0.0, **options):
    text = f"""<robot name="r"><link name="a">{first}</link><link name="b">{second}</link>
    <joint name="j" type="{kind}"><parent link="a"/><child link="b"/><origin xyz="{offset} 0 0"/></joint></robot>"""
    return robosim.loads(text, fill_inertia=True, **options)


@pytest.mark.parametrize("offset", [0.0, 0.5])
def test_a_massless_floating_base_gets_a_stand_in(offset):
    robot = chain(second=HEAVY, offset=offset, base="floating")

    assert robot.link("a").center_of_mass == pytest.approx([offset / 2, 0, 0])
    assert np.linalg.eigvalsh(robosim.Dynamics(robot).mass_matrix(robot.rest_pose))[0] > 1e-7


def test_a_frame_with_mass_fixed_to_it_gets_none():
    assert chain(second=HEAVY, kind="fixed", offset=0.5, base="floating").mass == 2
