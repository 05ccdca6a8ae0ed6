"""The frames that ROS knows by name, on an arm that stretches along x."""

import pytest

import robosim

HALF = 1.570796
FRAMES = {
    "base": ("base_link", "0 0 0.3", f"0 0 {2 * HALF}"),
    "flange": ("link_6", "0.1 0 0", "0 0 0"),
    "tool0": ("flange", "0 0 0", f"{2 * HALF} {-HALF} 0"),
    "camera_link": ("link_6", "0 0 0.1", "0 0.3 0"),
    "camera_optical_frame": ("camera_link", "0 0 0", f"{-HALF} 0 {-HALF}"),
}


@pytest.fixture(params=["", "left_"])
def found(request, tmp_path):
    prefix = request.param

    def attached(name, parent, xyz, rpy="0 0 0", axis=None):
        return f"""<link name="{prefix}{name}"/>
          <joint name="{prefix}to_{name}" type="{"continuous" if axis else "fixed"}">
          <parent link="{prefix}{parent}"/><child link="{prefix}{name}"/><origin xyz="{xyz}" rpy="{rpy}"/>
          <axis xyz="{axis or "1 0 0"}"/></joint>"""

    def validate(package="arm_description", **changes):
        axes = ["0 0 1", "0 1 0", "0 1 0", "-1 0 0", "0 1 0", "-1 0 0"]
        parts = [attached("link_1", "base_link", "0 0 0.3", axis=axes[0])]
        parts += [attached(f"link_{i + 1}", f"link_{i}", "0.2 0 0", axis=axes[i]) for i in range(1, 6)]
        parts += [attached(name, *place) for name, place in (FRAMES | changes).items() if place]
        (tmp_path / "package.xml").write_text(f"<package><name>{package}</name></package>")
        (tmp_path / "r.urdf").write_text(f'<robot name="r"><link name="{prefix}base_link"/>{"".join(parts)}</robot>')
        findings = robosim.validate(tmp_path / "r.urdf", select=["ROS"])
        return [(f.code, f.element.removeprefix(prefix), *["note"] * (f.severity == "note")) for f in findings]

    return validate


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"tool0": ("link_6", "0.1 0 0", f"0 {HALF} 0")},
        {"flange": ("link_6", "0.1 0.05 0", "0 0 1")},
        {"camera_optical_frame": ("link_6", "0 0 0", "0 0 0")},
        {"left_optical_frame": ("camera_optical_frame", "0.05 0 0", "0 0 0")},
        {"optical_table": ("base_link", "1 0 0", "0 0 0")},
    ],
)
def test_the_conventions_and_what_they_leave_open_pass(found, changes):
    assert found("arm_support", **changes) == []


@pytest.mark.parametrize(
    ("code", "frame", "place"),
    [
        ("ROS001", "tool0", ("flange", "0 0 0", "0 0 0")),
        ("ROS001", "tool0", ("flange", "0 0 0", f"0 {-HALF} 0")),
        ("ROS001", "tool0", ("flange", "0.02 0 0", f"0 {HALF} 0")),
        ("ROS001", "flange", ("link_6", "0.1 0 0", f"0 {HALF} 0")),
        ("ROS001", "flange", ("link_5", "0.3 0 0", "0 0 0")),
        ("ROS002", "base", ("link_1", "0 0 0", "0 0 0")),
        ("ROS002", "base", ("base_link", "0 0 0", f"{2 * HALF} 0 0")),
        ("ROS002", "base", ("base_link", "0.3 0 0", "0 0 0")),
        ("ROS004", "camera_optical_frame", ("camera_link", "0 0 0", "0 0 0")),
        ("ROS004", "camera_optical_frame", ("camera_link", "0 0 0", f"{HALF} 0 {HALF}")),
        ("ROS004", "camera_optical_frame", ("base_link", "0 0 1", "0 0 0")),
    ],
)
def test_one_misplaced_frame_gives_one_finding(found, code, frame, place):
    assert found(**{frame: place}) == [(code, frame)]


def test_only_an_industrial_package_must_have_all_three_frames(found):
    assert found("arm_support", base=None) == found("arm_support", tool0=None) == [("ROS003", "base_link")]
    assert found(base=None) == [("ROS003", "base_link", "note")]
    assert found(base=None, flange=None, tool0=None) == []
