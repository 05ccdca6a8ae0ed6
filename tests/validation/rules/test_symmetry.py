"""Left against right. The right leg is the left one reflected in y = 0, written in whatever frames a test draws."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import robosim

MIRROR = np.diag([1.0, -1.0, 1.0])
# In the body's axes: each joint's place from the one before, its axis and range, and its link's centre of mass.
LEG = [
    ("hip_roll", (0.02, 0.1, 0), (1, 0, 0), (-0.2, 0.8), (0, 0.03, -0.02)),
    ("hip_pitch", (0, 0.06, -0.05), (0, 1, 0), (-1.9, 0.5), (0.01, 0.03, -0.15)),
    ("knee", (0, 0, -0.3), (0, 1, 0), (0, 2.2), (0, -0.03, -0.1)),
    ("ankle", (0, -0.04, -0.3), (0, 0, 1), (-0.3, 0.6), (0.05, 0, -0.03)),
]
INERTIA = np.array([[0.02, 0, 0], [0, 0.012, 0.005], [0, 0.005, 0.012]])


def words(values):
    return " ".join(repr(float(value)) for value in np.ravel(values))


def leg(prefix, is_right, seed=None, **changes):
    """`changes` maps a joint to what differs from the mirror image. A seed turns each frame, and reverses some axes."""
    rng, M = np.random.default_rng(seed), MIRROR if is_right else np.eye(3)
    parent, R_WP, parts = "body", np.eye(3), []
    for name, place, axis, limits, center in LEG:
        own = {"place": M @ place, "axis": M @ axis * (-1 if is_right else 1), "range": limits, "center": M @ center}
        own |= {"inertia": M @ INERTIA @ M, "mass": 2.0, "effort": 80, "velocity": 9} | changes.get(name, {})
        R = np.eye(3) if seed is None else Rotation.random(random_state=rng).as_matrix()
        sign = 1 if seed is None else rng.choice([-1, 1])
        lower, upper = sorted(sign * end for end in own["range"])
        tensor, link = R.T @ own["inertia"] @ R, f"{prefix}{name}_link"
        moments = " ".join(f'i{"xyz"[i]}{"xyz"[j]}="{tensor[i, j]}"' for i in range(3) for j in range(i, 3))
        parts.append(f"""<joint name="{prefix}{name}" type="revolute"><parent link="{parent}"/><child link="{link}"/>
          <origin xyz="{words(R_WP.T @ own["place"])}" rpy="{words(Rotation.from_matrix(R_WP.T @ R).as_euler("xyz"))}"/>
          <axis xyz="{words(sign * R.T @ own["axis"])}"/>
          <limit lower="{lower}" upper="{upper}" effort="{own["effort"]}" velocity="{own["velocity"]}"/></joint>
          <link name="{link}"><inertial><origin xyz="{words(R.T @ own["center"])}"/><mass value="{own["mass"]}"/>
          <inertia {moments}/></inertial></link>""")
        parent, R_WP = link, R
    return "\n".join(parts)


def found(folder, *legs):
    (folder / "r.urdf").write_text(f'<robot name="r"><link name="body"/>{"".join(legs)}</robot>')
    return [(f.code, f.element) for f in robosim.validate(folder / "r.urdf", select=["SYM"])]


NAMES = [("left_", "right_"), ("L", "R"), ("FL_", "FR_"), ("a_", "b_")]


@pytest.mark.parametrize("seed", [None, 1, 2, 3])
@pytest.mark.parametrize(("left", "right"), NAMES)
def test_mirror_images_pass_in_any_frames(tmp_path, left, right, seed):
    assert found(tmp_path, leg(left, False, seed and seed + 9), leg(right, True, seed)) == []


@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize(("left", "right"), NAMES)
@pytest.mark.parametrize(
    ("joint", "change", "code"),
    [
        ("hip_roll", {"range": (-0.8, 0.2)}, "SYM001"),
        ("knee", {"axis": (0, -1, 0)}, "SYM001"),
        ("knee", {"range": (0, 1.9)}, "SYM001"),
        ("ankle", {"axis": (1, 0, 0)}, "SYM002"),
        ("ankle", {"place": (0, -0.04, -0.3)}, "SYM002"),
        ("knee", {"effort": 60}, "SYM003"),
        ("ankle", {"velocity": 12}, "SYM003"),
        ("knee", {"mass": 2.6}, "SYM004"),
        ("knee", {"center": (0, -0.03, -0.1)}, "SYM005"),
        ("knee", {"inertia": 2 * INERTIA}, "SYM006"),
        ("knee", {"inertia": INERTIA}, "SYM006"),
    ],
)
def test_one_mistake_gives_one_finding(tmp_path, left, right, seed, joint, change, code):
    element = right + joint + "_link" * (code > "SYM003")

    assert found(tmp_path, leg(left, False), leg(right, True, seed, **{joint: change})) == [(code, element)]


@pytest.mark.parametrize(
    "changes",
    [
        {name: {"effort": 120, "mass": 3.0} for name, *_ in LEG},
        {"hip_pitch": {"place": (0.2, 0, 0)}, "knee": {"axis": (1, 0, 0), "mass": 9.0}, "ankle": {"range": (-3, 3)}},
        {name: {"center": center, "inertia": INERTIA} for name, *_, center in LEG},
        {"knee": {"range": (0.01, 2.23), "mass": 2.1}},
    ],
    ids=["a stronger leg", "another limb", "the same parts", "calibrated"],
)
def test_asymmetry_by_design_passes(tmp_path, changes):
    assert found(tmp_path, leg("left_", False), leg("right_", True, **changes)) == []


def test_a_front_leg_is_not_held_against_a_hind_leg(tmp_path):
    def at(x, y, **knee):
        return {"hip_roll": {"place": (x, y, 0)}, "knee": knee}

    legs = [leg("a_", False, **at(0.3, 0.1)), leg("b_", False, **at(-0.3, 0.1, effort=99))]
    legs += [leg("c_", True, **at(0.3, -0.1)), leg("d_", True, **at(-0.3, -0.1, effort=99))]

    assert found(tmp_path, *legs) == []


def test_a_small_offset_that_kept_its_sign_is_found_where_the_others_are_mirrored(tmp_path):
    left = leg("left_", False, knee={"center": (0, 0.009, -0.1)})

    assert found(tmp_path, left, leg("right_", True, knee={"center": (0, -0.009, -0.1)})) == []
    assert found(tmp_path, left, leg("right_", True, knee={"center": (0, -0.001, -0.1)})) == []
    assert found(tmp_path, left, leg("right_", True, knee={"center": (0, 0.009, -0.1)})) == [
        ("SYM005", "right_knee_link")
    ]


def test_two_identical_arms_that_face_each_other_are_no_mirror_pair(tmp_path):
    def arm(side, x, yaw, effort=80):
        upright = {"place": (0, 0, 0.3), "axis": (0, 1, 0), "center": (0, 0, 0.1), "inertia": np.eye(3) / 50}
        own = {name: dict(upright) for name, *_ in LEG}
        own["hip_roll"] |= {"axis": (0, 0, 1), "range": (-2, 2)}
        own["knee"] |= {"effort": effort}
        own["ankle"] |= {"axis": (0, 0, 1), "range": (-2, 2), "place": (0, 0.1, 0.3)}
        mount = f"""<link name="{side}foot"/><joint name="{side}mount" type="fixed">
          <parent link="body"/><child link="{side}foot"/><origin xyz="{x} 0 0" rpy="0 0 {yaw}"/></joint>"""
        return mount + leg(side, False, **own).replace('"body"', f'"{side}foot"')

    assert found(tmp_path, arm("left_", -0.5, 0), arm("right_", 0.5, np.pi)) == []
    assert found(tmp_path, arm("left_", -0.5, 0), arm("right_", 0.5, np.pi, 40)) == [("SYM003", "right_knee")]
