"""`robosim robots`, `convert`, `diff` and `view`, as a user types them."""

import json
from pathlib import Path

import robosim

SAMPLE = Path(__file__).with_name("diff_v1.json")


def test_every_listed_robot_loads(run):
    status, text = run("robots")

    assert status == 0
    assert [robosim.load(line.split()[0]).name for line in text.splitlines()[1:]] == [
        "arm", "cartpole", "delta", "four_bar", "quadruped",
    ]  # fmt: skip


def test_a_converted_robot_is_the_same_and_its_losses_are_listed(run):
    status, text = run("convert", "arm", "arm.xml")

    assert status == 0
    assert "MJCF has no velocity limit" in text
    assert run("diff", "arm", "arm.xml")[0] == 0


def test_differences_give_status_1_as_a_table_or_as_json(run):
    robosim.save(robosim.load("cartpole").with_joints("hinge", upper=1.0), "stiff.xml")
    status, text = run("diff", "cartpole", "stiff.xml")

    assert status == 1
    assert text.splitlines()[1].split() == ["joint", "hinge", "upper", "limit", "inf", "1"]
    assert json.loads(run("diff", "cartpole", "stiff.xml", "--json")[1]) == json.loads(SAMPLE.read_text())


def test_unusable_input_gives_status_2_and_its_cause(run):
    Path("folder.urdf").mkdir()
    for words, cause in (
        (("convert", "arm", "arm.usd"), "end it in .urdf"),
        (("convert", "arm", "absent/arm.urdf"), "absent/arm.urdf: No such file"),
        (("convert", "arm", "folder.urdf"), "folder.urdf: Is a directory"),
        (("diff", "arm", "absent.urdf"), "absent.urdf"),
        (("diff", "arm", "arm", "--tolerance", "-1"), "negative"),
        (("view", "absent.urdf"), "absent.urdf"),
        (("view", "arm", "--replay", "absent.npz"), "absent.npz"),
    ):
        status, text = run(*words)
        assert (status, cause in text) == (2, True), text
