"""The spelling rules know every name that MuJoCo does."""

from robosim.description.vocabulary import MJCF
from support.mujoco_schema import mujoco_elements


def test_no_name_of_mujocos_is_taken_for_a_misspelling():
    unknown, examined = [], 0
    for path, attributes in mujoco_elements():
        entries = [MJCF.get(f"{parent}/{tag}") or MJCF.get(tag) for parent, tag in zip(("", *path), path, strict=False)]
        if len(path) > 1 and all(entries[:-1]) and path[1:] != ("body",) and path[-1] not in entries[-2].children:
            unknown.append(path)
        if all(entries):
            examined += 1
            unknown += [(*path, name) for name in attributes if name not in entries[-1].attributes]

    assert examined > 30
    assert unknown == []
