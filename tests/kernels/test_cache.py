"""A damaged or full cache costs a compilation and nothing else, and an edit only that of what it changes."""

import os
import subprocess
import sys
import time

import pytest

SCRIPT = """if True:
    import robosim
    text = '<mujoco><worldbody><body><joint type="slide"/><geom size="1"/></body></worldbody></mujoco>'
    print(robosim.Dynamics(robosim.loads(text)).center_of_mass([2.0])[2])"""

EDITED = """
from robosim.kernels.backend import codegen
from robosim.kernels.language import ONE_WORLD, kernel, load_stages, stage
from robosim.kernels.records.world import World

@kernel
def scaled(x: float) -> float:
    return x * {factor}

@stage
def inner(world: World) -> None:
    world.dt = scaled(world.dt)

@stage
def outer(world: World) -> None:
    inner(world)  # {comment}

generate = codegen.object_code
codegen.object_code = lambda text, *target: print(text.split("(")[0].split(".")[1]) or generate(text, *target)
load_stages([outer], ONE_WORLD, None)
"""


def start(cache, *arguments):
    environment = os.environ | {"ROBOSIM_CACHE": str(cache)}
    pipe = subprocess.PIPE
    return subprocess.Popen([sys.executable, "-B", *arguments], env=environment, stdout=pipe, stderr=pipe, text=True)


def notices(cache, first=""):
    printed, said = start(cache, "-c", first + SCRIPT).communicate()
    assert printed == "2.0\n", said
    return said


def test_damaged_files_are_compiled_again_and_replaced(tmp_path):
    notices(tmp_path)
    for index, file in enumerate(sorted((tmp_path / "kernels").iterdir())):
        content = file.read_bytes()
        file.write_bytes(content[:40] if index % 2 else content[:-1] + bytes([content[-1] ^ 1]))
    assert "compiling" in notices(tmp_path)
    assert notices(tmp_path) == ""


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
def test_a_full_cache_is_reported_once(tmp_path):
    said = notices(tmp_path, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))\n")
    assert said.count("cannot keep kernels") == 1 and str(tmp_path) in said
    assert not list(tmp_path.rglob("*.part"))


def test_several_processes_fill_one_cache(tmp_path):
    processes = [start(tmp_path, "-c", SCRIPT) for _ in range(3)]
    assert [process.communicate()[0] for process in processes] == ["2.0\n"] * 3
    assert notices(tmp_path) == ""


def test_code_for_one_processor_is_not_used_on_another(tmp_path):
    notices(tmp_path)
    plainer = "from robosim.kernels.backend import codegen as c; t = c.Target(c.host().triple); c.host = lambda: t\n"
    assert "compiling" in notices(tmp_path, plainer)
    assert notices(tmp_path) == ""


def test_an_edit_recompiles_only_the_stages_that_it_changes(tmp_path):
    def compiled(**edits):
        (tmp_path / "edited.py").write_text(EDITED.format(**edits))
        return sorted(start(tmp_path, tmp_path / "edited.py").communicate()[0].split())

    assert compiled(factor=2.0, comment="one") == ["inner", "outer"]
    assert compiled(factor=2.0, comment="another") == []
    assert compiled(factor=3.0, comment="another") == ["inner"]


def test_unused_entries_go_and_other_files_stay(tmp_path):
    stale, recent = "kernels/" + "a" * 32, "kernels/" + "b" * 32
    others = ["kernels/notes.txt", "fedcba9876543210/photos/cat.png"]
    for name in (stale, recent, *others):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (time.time() - 86_400 * (5 if name == recent else 60),) * 2)
    notices(tmp_path)
    assert [name for name in (stale, recent, *others) if (tmp_path / name).exists()] == [recent, *others]


def test_compiling_needs_no_other_process_and_no_main_thread(tmp_path):
    script = """if True:
        import robosim, sys, threading, time
        robot, make = robosim.load("cartpole"), robosim.Simulation
        sys.executable = "/no/such/python"
        print(robosim.Dynamics(robot).forward([0, 0], [0, 0], [0, 0]).shape)
        threading.Thread(target=lambda: (time.sleep(0.1), make(robot).step(), print("stepped"))).start()"""
    assert start(tmp_path, "-c", script).communicate()[0] == "(2,)\nstepped\n"


def test_without_a_cache_the_compile_command_says_so(tmp_path):
    (tmp_path / "file").touch()
    process = start(tmp_path / "file", "-m", "robosim_cli", "compile")
    assert "ROBOSIM_CACHE" in process.communicate()[1] and process.returncode == 2


def test_the_compile_command_leaves_nothing_to_compile():
    done = subprocess.run([sys.executable, "-m", "robosim_cli", "compile"], capture_output=True, text=True)
    assert done.returncode == 0 and "kernels are ready" in done.stdout
    script = """if True:
        import robosim
        from robosim.kernels.language import Stage
        Stage.translate = None
        batch = robosim.BatchSimulation(robosim.load("quadruped"), 8, ground=True)
        batch.step(2), batch.efforts(), batch.dynamics.mass_matrix(batch.q), batch.dynamics.collides(batch.q)"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_threads_that_first_need_a_stage_together_share_it():
    script = """if True:
        import sys, threading, robosim
        sys.setswitchinterval(1e-6)
        batches, start = [robosim.BatchSimulation(robosim.load("cartpole"), 4) for _ in range(8)], threading.Barrier(8)
        threads = [threading.Thread(target=lambda b=b: (start.wait(), b.step(3))) for b in batches]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
        sys.exit(any(batch.statistics.steps.min() != 3 for batch in batches))"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
