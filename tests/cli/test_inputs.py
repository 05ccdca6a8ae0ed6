"""No command writes over what it reads, and a failure to write says where."""

import subprocess
import sys
from pathlib import Path

import pytest

FILES = {
    "main.xml": '<mujoco><include file="part.xml"/></mujoco>',
    "part.xml": '<mujoco><worldbody><body><joint name="j"/><geom size=".1"/></body></worldbody></mujoco>',
    "painted.urdf": '<robot name="r"><link name="a"><visual><geometry><mesh filename="a.obj"/></geometry>'
    '<material name="m"><texture filename="skin.png"/></material></visual></link></robot>',
    "a.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
    "skin.png": "a picture",
    "mine.py": "def idle(sim):\n    pass\n",
}


@pytest.fixture
def folder(run, tmp_path):
    for name, text in FILES.items():
        Path(name).write_text(text)
    Path("alias.npz").symlink_to("main.xml")
    run("step", "main.xml", "--steps", 1, "--save-state", "state.npz")
    return tmp_path


@pytest.mark.parametrize(
    "words",
    [
        "convert main.xml main.xml",
        "convert main.xml ./part.xml",
        "step main.xml --out alias.npz",
        "step main.xml --save-state part.xml",
        "step main.xml --resume state.npz --out state.npz",
        "step main.xml --controller mine.py:idle --save-state mine.py",
        "step painted.urdf --plot skin.png",
        "step painted.urdf --save-state a.obj",
        "sweep main.xml --vary q.j=0,1 --out alias.npz",
    ],
)
def test_an_input_is_not_overwritten(run, folder, words):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    status, text = run(*words.split())
    assert status == 2 and "--overwrite" in text
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_it_is_overwritten_when_that_is_asked_for(run, folder):
    assert run("convert", "main.xml", "main.xml", "--overwrite")[0] == 0
    assert "<joint" in Path("main.xml").read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
@pytest.mark.parametrize(("words", "name"), [("convert arm arm.xml", "arm.xml"), ("robots", "standard output")])
def test_a_full_disk_gets_one_line_with_the_name(tmp_path, words, name):
    script = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (9, 9)); from robosim_cli.app import main; main()"
    with open(tmp_path / "log", "w") as log:
        command = [sys.executable, "-Bc", script, *words.split()]
        done = subprocess.run(command, cwd=tmp_path, stdout=log, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, f"error: {name}: File too large\n")
    assert [path.name for path in tmp_path.iterdir()] == ["log"]
