"""A forearm that is as long as the upper arm folds onto the shoulder, wherever the upper arm points."""

import math
import re

import pytest

import robosim


def found(folder, elbow=6.28, length=0.4, side=0.0):
    def link(name, parent, xyz, axis, end, size, center):
        return f"""<link name="{name}"><collision><origin xyz="{center}"/><geometry><box size="{size}"/></geometry>
          </collision></link><joint name="{name}_joint" type="revolute"><parent link="{parent}"/><child link="{name}"/>
          <origin xyz="{xyz}"/><axis xyz="{axis}"/>
          <limit lower="{-end}" upper="{end}" effort="90" velocity="2"/></joint>"""

    (folder / "r.urdf").write_text(f"""<robot name="r"><link name="base"/>
      {link("shoulder", "base", "0 0 0.5", "0 0 1", 6.28, "0.1 0.1 0.1", "0 0 0")}
      {link("upper_arm", "shoulder", "0 0.1 0", "0 1 0", 6.28, "0.4 0.05 0.05", "0.2 0 0")}
      {link("forearm", "upper_arm", f"0.4 {side - 0.1} 0", "0 1 0", elbow, f"{length} .05 .05", f"{length / 2} 0 0")}
    </robot>""")
    return robosim.validate(folder / "r.urdf", select=["LIM"])


def test_an_elbow_of_two_turns_is_cut_at_the_half_turns(tmp_path):
    (finding,) = found(tmp_path)

    assert (finding.code, finding.element) == ("LIM033", "forearm_joint")
    assert "'shoulder' and 'forearm'" in finding.message
    ends = [float(end) for end in re.findall(r"-?\d\.\d+", finding.hint)]
    assert ends == pytest.approx([-math.pi, math.pi], abs=math.radians(7.5))  # The step of the sweep.


@pytest.mark.parametrize(
    "change",
    [
        pytest.param({"elbow": 3.14}, id="the range ends in the collision"),
        pytest.param({"length": 0.3}, id="too short to reach"),
        pytest.param({"length": 0.34}, id="only reaches a corner"),
        pytest.param({"side": 0.2}, id="passes beside"),
    ],
)
def test_a_range_that_is_in_one_piece_passes(tmp_path, change):
    assert found(tmp_path, **change) == []
