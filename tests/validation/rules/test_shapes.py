"""A link's collision shapes, visual shapes and inertia against each other. trimesh makes the meshes and weighs them."""

import re

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import robosim

MESH, DISC = '<mesh filename="part.stl"/>', '<cylinder radius="0.2" length="0.08"/>'


def words(values):
    return " ".join(map(str, np.ravel(values)))


def shape(kind, geometry=MESH, xyz=(0, 0, 0), rpy=(0, 0, 0)):
    return f'<{kind}><origin xyz="{words(xyz)}" rpy="{words(rpy)}"/><geometry>{geometry}</geometry></{kind}>'


def inertial(mass, center, tensor):
    entries = " ".join(f'i{"xyz"[i]}{"xyz"[j]}="{tensor[i, j]}"' for i in range(3) for j in range(i, 3))
    return f'<inertial><origin xyz="{words(center)}"/><mass value="{mass}"/><inertia {entries}/></inertial>'


@pytest.fixture
def part(tmp_path):
    """A crooked bar, which no turn or mirror maps onto itself."""
    points = np.random.default_rng(3).uniform(-1, 1, (30, 3)) * (0.15, 0.05, 0.025)
    mesh = trimesh.convex.convex_hull(Rotation.from_euler("y", -0.6).apply(points) + np.array([0.1, 0.02, 0.05]))
    mesh.density = 2000
    mesh.export(tmp_path / "part.stl")
    return mesh


@pytest.fixture
def found(tmp_path, part):
    def validate(*inside):
        (tmp_path / "r.urdf").write_text(f"""<robot name="r"><link name="base"/>
          <link name="arm">{"".join(inside)}</link>
          <joint name="hinge" type="continuous"><parent link="base"/><child link="arm"/></joint></robot>""")
        return robosim.validate(tmp_path / "r.urdf", ignore=["INE011", "POR003"])

    return validate


@pytest.mark.parametrize(
    ("xyz", "rpy", "said"),
    [
        ((0.1, 0, 0.2), (0, 0, 0), "turned by 90°"),
        ((0, 0, 0), (np.pi / 2, 0, 0.7), "turned by 40.1°"),
        ((0.1, 0.006, 0.2), (np.pi / 2, 0, 0), "shifted by 6 mm"),
    ],
)
def test_a_collision_mesh_that_is_out_of_place_is_told_the_visuals_origin(found, xyz, rpy, said):
    visual = shape("visual", xyz=(0.1, 0, 0.2), rpy=(np.pi / 2, 0, 0))

    (finding,) = found(visual, shape("collision", xyz=xyz, rpy=rpy))

    assert (finding.code, finding.element) == ("GEO007", "arm") and said in finding.message
    assert finding.hint.endswith('xyz="0.1 0 0.2" rpy="1.5708 0 0"')


def test_a_mesh_that_was_exported_in_another_frame_or_mirrored(found, part, tmp_path):
    part.copy().apply_transform(trimesh.transformations.euler_matrix(np.pi / 2, 0, 0)).export(tmp_path / "y_up.stl")
    turned = MESH.replace("part", "y_up")

    assert "turned by 90°" in found(shape("visual"), shape("collision", turned))[0].message
    assert found(shape("visual"), shape("collision", turned, rpy=(-np.pi / 2, 0, 0))) == []
    assert "mirrored" in found(shape("visual", MESH.replace("/>", ' scale="1 -1 1"/>')), shape("collision"))[0].message


def test_a_rough_stand_in_passes_unless_it_lies_crosswise(found, part):
    box = f'<box size="{words(part.extents)}"/>'
    wheel = shape("visual", DISC, rpy=(np.pi / 2, 0, 0))

    assert found(shape("visual"), shape("collision", box, part.bounds.mean(axis=0))) == []
    assert found(shape("visual"), shape("collision", '<sphere radius="0.03"/>', (0.2, 0, 0.1))) == []
    assert found(wheel, shape("collision", DISC, rpy=(-np.pi / 2, 1, 0))) == []
    assert [f.code for f in found(wheel, shape("collision", '<cylinder radius="0.19" length="0.09"/>'))] == ["GEO007"]


def test_a_true_inertia_passes_and_a_turned_one_is_turned_back(found, part):
    R = Rotation.from_euler("z", np.pi / 2).as_matrix()
    assert found(shape("visual"), inertial(part.mass, part.center_mass, part.moment_inertia)) == []

    (finding,) = found(shape("visual"), inertial(part.mass, part.center_mass, R @ part.moment_inertia @ R.T))

    assert (finding.code, finding.severity) == ("INE018", "warning")
    proposed = np.array(re.search(r"are (.*) in the", finding.hint)[1].split(), float)
    true = part.moment_inertia[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)]
    assert proposed == pytest.approx(true, abs=0.05 * true.max())  # A shell's axes are not quite the solid's.


def test_a_wheel_with_the_moments_of_a_cylinder_along_z(found):
    moments = 3 * np.array([0.2**2 / 4 + 0.08**2 / 12] * 2 + [0.2**2 / 2])
    wheel = shape("collision", DISC, rpy=(np.pi / 2, 0, 0))

    assert found(wheel, inertial(3, (0, 0, 0), np.diag(moments[[0, 2, 1]]))) == []
    (finding,) = found(wheel, inertial(3, (0, 0, 0), np.diag(moments)))
    assert "flat along z, but its shapes are so along y" in finding.message


def test_products_of_inertia_as_cad_prints_them(found, part):
    printed = 2 * np.diag(part.moment_inertia.diagonal()) - part.moment_inertia

    (finding,) = found(shape("visual"), inertial(part.mass, part.center_mass, printed))

    assert finding.code == "INE019"
    proposed = np.array(finding.hint.split("would be ")[1].split(), float)
    assert proposed == pytest.approx(part.moment_inertia[np.triu_indices(3, 1)], rel=1e-3)


@pytest.mark.parametrize(("kept", "codes"), [(slice(None), ["MSH004"]), (slice(8), [])])
def test_a_closed_mesh_can_be_inside_out_and_an_open_one_cannot(found, part, tmp_path, kept, codes):
    trimesh.Trimesh(part.vertices, part.faces[kept, ::-1], process=False).export(tmp_path / "part.stl")

    assert [finding.code for finding in found(shape("collision"))] == codes


def test_a_mirroring_scale_turns_no_mesh_inside_out(found):
    assert found(shape("collision", MESH.replace("/>", ' scale="1 -1 1"/>'))) == []


def test_only_a_text_stl_may_begin_with_solid(found, part, tmp_path):
    (tmp_path / "part.stl").write_bytes(b"solid" + (tmp_path / "part.stl").read_bytes()[5:])
    assert [finding.code for finding in found(shape("visual"), shape("collision"))] == ["MSH005"]

    part.export(tmp_path / "part.stl", file_type="stl_ascii")
    assert found(shape("visual")) == []
