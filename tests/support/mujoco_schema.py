"""MJCF's elements and attributes, as MuJoCo itself prints them."""

import re

import mujoco


def mujoco_elements():
    """Yield each element of MuJoCo's own schema as its path of tags, and its attributes."""
    path = []
    schema = mujoco.mj_printSchema(False, False).replace("(world)body", "body")
    for indent, tag, attributes in re.findall(r"(?m)^( *)(\w+) \(.\)((?:.|\n(?! *\w+ \())*)", schema):
        path[len(indent) // 3 :] = [tag]
        yield tuple(path), attributes.split()
