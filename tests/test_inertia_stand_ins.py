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


@pytest.mark.parametrize(("offset", "mass"), [(0.02, 1), (0.5, 9)])
def test_an_envelope_has_no_mass_but_a_part_beside_the_link_has(offset, mass):
    box = '<collision><geometry><box size="{0} {0} {0}"/></geometry></collision>'.format
    text = f"""<robot name="r"><link name="a"/><link name="b">{box(0.1)}</link><link name="c">{box(0.2)}</link>
    <joint name="j" type="continuous"><parent link="a"/><child link="b"/></joint>
    <joint name="k" type="fixed"><parent link="b"/><child link="c"/><origin xyz="{offset} 0 0"/></joint></robot>"""

    assert robosim.loads(text, fill_inertia=True).mass == pytest.approx(mass)
