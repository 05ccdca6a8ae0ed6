"""A damaged or full cache costs a compilation and nothing else."""

import os
import subprocess
import sys

import pytest

SCRIPT = """if True:
    import robosim
    text = '<mujoco><worldbody><body><joint type="slide"/><geom size="1"/></body></worldbody></mujoco>'
    print(robosim.Dynamics(robosim.loads(text)).center_of_mass([2.0])[2])"""


def notices(cache, first=""):
    environment = os.environ | {"ROBOSIM_CACHE": str(cache)}
    done = subprocess.run([sys.executable, "-Bc", first + SCRIPT], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "2.0\n"), done.stderr
    return done.stderr


def test_damaged_files_are_compiled_again_and_mended(tmp_path):
    notices(tmp_path)
    cut_index, *_ = sorted(tmp_path.rglob("*.nbi"))
    cut_index.write_bytes(cut_index.read_bytes()[:40])
    for file in tmp_path.rglob("*.nbc"):
        content = bytearray(file.read_bytes())
        content[400:500] = bytes(byte ^ 1 for byte in content[400:500])  # Within the machine code.
        file.write_bytes(content)
    assert "compiling" in notices(tmp_path)
    assert notices(tmp_path) == ""


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
def test_a_full_cache_is_reported_once(tmp_path):
    said = notices(tmp_path, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))\n")
    assert said.count("cannot keep kernels") == 1 and str(tmp_path) in said
    assert not list(tmp_path.rglob("*.part"))
