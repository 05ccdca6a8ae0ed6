"""Hulls, trees and decoded meshes are worked out once, and a damaged, full or stale cache changes no result."""

import os
import subprocess
import sys

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_array_equal

import robosim
from robosim import cache
from robosim.cache import user_cache
from robosim.tables.build import for_distances

SCENE = """<mujoco><asset><mesh name="a" file="a.stl"/><mesh name="b" file="b.obj" scale="1 -1 1" inertia="convex"/>
<hfield name="h" nrow="2" ncol="3" size="1 1 .1 .1" elevation="0 1 2 1 0 2"/></asset>
<worldbody><geom type="hfield" hfield="h"/><body pos="0 0 .3"><freejoint/><geom type="mesh" mesh="a"/>
<geom type="mesh" mesh="b"/></body></worldbody></mujoco>"""


@pytest.fixture
def entries(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "user_cache", lambda: tmp_path / "cache")
    monkeypatch.setattr(cache, "MESHES", cache.Cache("meshes"))
    return tmp_path / "cache/meshes"


@pytest.fixture
def scene(tmp_path):
    trimesh.creation.icosphere(1, 0.1).export(tmp_path / "a.stl")
    trimesh.creation.cylinder(0.05, 0.3, sections=7).export(tmp_path / "b.obj")
    (tmp_path / "scene.xml").write_text(SCENE)
    return tmp_path / "scene.xml"


def test_a_second_process_makes_the_same_tables_with_no_heavy_import(scene, tmp_path):
    script = """if True:
        import pickle, sys, hashlib, robosim
        from robosim.tables.build import for_distances
        tables = for_distances(robosim.load(sys.argv[1]), False).tables
        columns = [(r, f, c.values.tolist()) for r in sorted(tables.columns) for f, c in tables.columns[r].items()]
        print(hashlib.sha256(repr((columns, tables.integers.tolist())).encode()).hexdigest())
        print("trimesh" in sys.modules or "scipy" in sys.modules)"""
    environment = os.environ | {"ROBOSIM_CACHE": str(tmp_path / "cache")}
    first, second = (
        subprocess.check_output([sys.executable, "-c", script, scene], env=environment, text=True).split() for _ in "ab"
    )
    assert first[0] == second[0] and (first[1], second[1]) == ("True", "False")


def test_an_edited_mesh_is_not_taken_for_the_old_one(scene, entries):
    def radii():
        return for_distances(robosim.load(scene), False).tables.values("Solid", "radius")

    before = radii()
    trimesh.creation.icosphere(1, 0.2).export(scene.with_name("a.stl"))
    trimesh.creation.cylinder(0.1, 0.6, sections=7).export(scene.with_name("b.obj"))
    is_mesh = (before > 0) & (before < 1)
    assert is_mesh.any() and radii()[is_mesh] == pytest.approx(2 * before[is_mesh])


@pytest.mark.parametrize("name", ["a.stl", "b.obj"])
def test_triangles_are_those_that_trimesh_reads(scene, entries, name):
    (mesh,) = [shape.mesh for shape in robosim.load(scene).links[-1].collisions if shape.mesh.reference == name]
    assert_array_equal(mesh.triangles(), mesh.load().triangles)


def test_arrays_come_back_as_they_were_and_damage_is_mended(entries):
    arrays, calls = [np.array(True), np.arange(6.0).reshape(2, 3).T, np.zeros((0, 3)), np.arange(3, dtype="i4")], []

    def check():
        for kept, array in zip(cache.kept_arrays("a" * 32, lambda: calls.append(1) or arrays), arrays, strict=True):
            assert_array_equal(kept, array, strict=True)
        return len(calls)

    assert (check(), check()) == (1, 1)
    whole = (entries / ("a" * 32)).read_bytes()
    for count, damaged in enumerate([b"", whole[:50], whole[:-1] + b"\1"], 2):
        (entries / ("a" * 32)).write_bytes(damaged)
        assert (check(), check()) == (count, count)


def test_the_least_recently_used_go_beyond_the_bound(entries, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_BYTES", 10_000)
    for index in range(30):
        cache.kept_arrays(key := cache.digest(index), lambda: [np.zeros(125)])
        os.utime(entries / key, (0, (entries / key).stat().st_mtime - 100 + index))
    assert {file.name for file in entries.iterdir()} == {cache.digest(index) for index in range(20, 30)}


def test_a_cache_that_cannot_be_written_is_named_once(scene, entries, capsys):
    entries.parent.touch()
    assert for_distances(robosim.load(scene), False).tables.counts["Face"] == 80 + 9
    assert capsys.readouterr().err.count("cannot keep meshes") == 1


def test_the_cache_is_where_the_variable_says(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOSIM_CACHE", str(tmp_path))
    assert user_cache() == tmp_path
    monkeypatch.delenv("ROBOSIM_CACHE")
    assert user_cache().name == "robosim" and user_cache().is_absolute()
