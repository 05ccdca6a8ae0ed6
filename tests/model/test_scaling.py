"""Changed copies of a robot take linear work, counted in calls."""

import cProfile
import pstats

import pytest

import robosim
from support.urdf_samples import LIMIT, joint, link, robot


def chain(count, mimics=False):
    """With `mimics`, each joint follows the next."""
    joints = (
        joint(
            f"j{k}", f"l{k}", f"l{k + 1}", "revolute", LIMIT + f'<mimic joint="j{k + 1}"/>' * (mimics and k < count - 1)
        )
        for k in range(count)
    )
    return robosim.loads(robot(*(link(f"l{k}") for k in range(count + 1)), *joints))


def calls_in(work):
    with cProfile.Profile() as profile:
        assert work().shape
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("mimics", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda robot: robot.with_drives("torque").with_drives(),
        lambda robot: robot.with_locked_joints({robot.joints[-1].name: 0.1}),
        lambda robot: robot.with_links(mass=2).with_joints(damping=1).with_site("s", "l1").with_cycle("l1", "l9"),
        lambda robot: robosim.Robot.from_shape(robot.shape, robot.links).subtree("l2"),
    ],
)
def test_a_copy_of_ten_times_the_links_takes_ten_times_the_work(change, mimics):
    small, large = chain(20, mimics), chain(200, mimics)
    change(chain(10, mimics))
    assert calls_in(lambda: change(large)) < 11 * calls_in(lambda: change(small))


@pytest.mark.parametrize("mount", [lambda k: None, lambda k: "0l1", lambda k: f"{k}l1"])
def test_ten_times_the_attaching_takes_ten_times_the_work(mount):
    part = chain(1)

    def scene(count):
        grown = part.attach(part, None, prefix="0")
        for k in range(count):
            grown = grown.attach(part, mount(k), (1, 0, 0), prefix=f"{k + 1}")
        return grown

    assert calls_in(lambda: scene(200)) < 11 * calls_in(lambda: scene(20))


def test_a_scene_can_be_added_to_again_after_it_has_grown_or_refused():
    part = chain(1)
    scene = part.attach(part, "l1", prefix="a")
    first = scene.attach(part, "al1", prefix="b")
    with pytest.raises(ValueError, match="both robots have"):
        first.attach(part, None, prefix="b")

    assert scene.attach(part, None, prefix="b").shape.parents.tolist() == [-1, 0, 1, 2, -1, 4]
    assert first.attach(part, "l0", prefix="c").shape.parents.tolist() == [-1, 0, 1, 2, 3, 4, 0, 6]
