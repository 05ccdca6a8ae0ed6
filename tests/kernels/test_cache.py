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


def test_stages_that_another_process_compiles_are_taken_from_the_cache(tmp_path):
    script = """if True:
        from robosim.kernels.language import crew
        from robosim.kernels.tree.aba import propagate, whiten_wrench
        import time
        crew.core_count, crew._JOBS_WORTH_A_PROCESS = lambda: 2, 1
        def wait_for_the_other(job):
            while not propagate.compile(1, may_miss=False):
                time.sleep(0.1)
        crew.compile_side_by_side([("", "", 1), (propagate.function.__module__, "propagate", 1)], wait_for_the_other)
        assert not whiten_wrench.compile(1, may_miss=False)"""
    environment = os.environ | {"ROBOSIM_CACHE": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True, timeout=300)


def test_without_a_cache_the_compile_command_says_so(tmp_path):
    (tmp_path / "file").touch()
    environment = os.environ | {"ROBOSIM_CACHE": str(tmp_path / "file")}
    done = subprocess.run([sys.executable, "-m", "robosim_cli", "compile"], env=environment, capture_output=True)
    assert done.returncode == 2 and b"ROBOSIM_CACHE" in done.stderr


def test_the_compile_command_leaves_nothing_for_a_batch_with_contact_to_compile():
    done = subprocess.run([sys.executable, "-m", "robosim_cli", "compile"], capture_output=True, text=True)
    assert done.returncode == 0 and "kernels are ready" in done.stdout
    script = """if True:
        import robosim
        from robosim.kernels.language import stages
        stages.compile_side_by_side = None
        robosim.BatchSimulation(robosim.load("quadruped"), 8, ground=True).step(2)"""
    subprocess.run([sys.executable, "-c", script], check=True)
