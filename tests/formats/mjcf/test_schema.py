"""Each element and attribute of MuJoCo's schema is in one class, and that class is true of it."""

from itertools import pairwise

import mujoco
import numpy as np
import pytest
from lxml import etree

import robosim
from robosim.description.mjcf_schema import ELEMENTS, INERT_ELEMENTS, WARNED_ELEMENTS
from robosim_cli.robot_record import record_of
from support.mujoco_schema import mujoco_elements

CUBE = " ".join(f"{x} {y} {z}" for x in (0, 0.1) for y in (0, 0.2) for z in (0, 0.3))
RATED = 'joint="j" ctrlrange="-.5 .5" forcerange="-9 9"'
# The first element with each tag is the one that is changed.
MODEL = f"""<mujoco><compiler/><option><flag/></option>
<asset><mesh name="cube" vertex="{CUBE}"/><material name="paint"/></asset>
<worldbody><frame><body name="a" pos="0 0 1" gravcomp=".3">
  <joint name="j" axis="0 1 0" range="-50 50" stiffness="2" damping="1" actuatorfrcrange="-20 20"/>
  <geom name="g" type="box" size=".1 .2 .3" pos=".3 0 0"/><site name="s"/>
  <body name="b" pos="1 0 0"><inertial pos="0 0 .1" mass="1" diaginertia=".1 .2 .25"/>
    <joint name="k"/><geom name="h" type="mesh" mesh="cube"/></body></body></frame>
  <body name="c" pos="0 3 0"><freejoint/><geom size=".1" pos="0 .1 0"/></body></worldbody>
<contact><pair geom1="g" geom2="h"/><exclude body1="a" body2="c"/></contact>
<tendon><fixed name="t" range="-1 1" stiffness="3" actuatorfrcrange="-9 9"><joint joint="j" coef="2"/></fixed></tendon>
<equality><connect body1="b" anchor="0 0 1"/><weld body1="c"/><joint joint1="k"/><tendon tendon1="t"/></equality>
<actuator><general {RATED} dyntype="filter" biastype="affine" actrange="-1 1"/><motor tendon="t" ctrlrange="-.5 .5"/>
  <position {RATED}/><velocity {RATED}/><intvelocity {RATED} actrange="-1 1"/><damper joint="j" ctrlrange="0 1"/>
  <cylinder {RATED}/></actuator>
<keyframe><key/></keyframe></mujoco>"""
NUMBERS = ("3", "0.3", "0.3 0.4", "0.3 0.4 0.5", "0.3 0.4 0.5 0.6", "0.3 0.4 0.5 0.6 0.7 0.8", "4")
WORDS = (
    "true",
    "false",
    "enable",
    "disable",
    "min",
    "elliptic",
    "implicit",
    "CG",
    "sparse",
    "series",
    "init",
    "radian",
)
# These do nothing alone. With what they need, that is warned of.
NEEDS = {
    "fluidshape": ("option", "density", "1"),
    **dict.fromkeys(("o_friction", "o_margin", "o_solimp", "o_solref"), ("option/flag", "override", "enable")),
    "plastic": ("joint", "springyield", "1"),
    "params": ("mesh", "builtin", "sphere"),
    "hfield": ("geom", "type", "hfield"),
}
NEEDS_A_SITE = ("refsite", "slidersite", "cranklength")
VALUES = {"fricmix": "min", "sleep": "init", "collision": "predefined", "override": "enable", "active": "false"}
VALUES |= {"align": "true", "alignfree": "true", "exactmeshinertia": "true", "builtin": "sphere"}


def test_every_element_and_attribute_is_in_exactly_one_class():
    unclassed, examined = [], 0
    for path, attributes in mujoco_elements():
        keys = {*path, *map("/".join, pairwise(path))}
        if keys.isdisjoint(INERT_ELEMENTS | WARNED_ELEMENTS):
            known = ELEMENTS.get("/".join(path[-2:])) or ELEMENTS.get(path[-1])
            unclassed += [(*path, name) for name in attributes if not known or sum(name in c for c in known[:3]) != 1]
            unclassed += [] if known else [path]
            examined += len(attributes)

    assert examined > 600
    assert unclassed == []


def changed(key, attribute, value, text=MODEL):
    root = etree.fromstring(text)
    (root if key == "mujoco" else root.find(f".//{key}")).set(attribute, value)
    return etree.tostring(root).decode()


def motion(text):
    """Return what MuJoCo makes of a model away from its rest, with no constraint; None if it refuses the model."""
    try:
        model = mujoco.MjModel.from_xml_string(text)
    except ValueError:
        return None
    data = mujoco.MjData(model)
    data.qpos[:2], data.qvel[:], data.ctrl[:], data.act[:] = 0.3, 0.4, 0.7, 0.2
    mujoco.mj_forward(model, data)
    parts = (
        data.qacc_smooth,
        data.act_dot,
        model.jnt_range,
        model.geom_friction,
        model.geom_margin,
        model.eq_data[:, :10],
    )
    return np.concatenate([np.ravel(part) for part in parts]).round(9).tolist()


CHANGEABLE = [key for key in ELEMENTS if etree.fromstring(MODEL).find(f".//{key}") is not None]


@pytest.mark.parametrize("key", CHANGEABLE)
def test_what_changes_mujocos_motion_is_not_inert_and_changes_our_record(key):
    usual_motion, usual_record, silent = motion(MODEL), record_of(robosim.loads(MODEL)), []
    for attribute in sorted(ELEMENTS[key].inert | ELEMENTS[key].honoured):
        texts = (changed(key, attribute, value) for value in NUMBERS + WORDS)
        text = next((text for text in texts if motion(text) not in (None, usual_motion)), None)
        if text and (attribute in ELEMENTS[key].inert or record_of(robosim.loads(text)) == usual_record):
            silent.append(attribute)

    assert usual_motion is not None
    assert silent == []


@pytest.mark.parametrize(
    ("key", "attribute"), [(key, attribute) for key in CHANGEABLE for attribute in sorted(ELEMENTS[key].warned)]
)
def test_what_is_warned_of_gets_a_warning(key, attribute):
    text = changed(*NEEDS[attribute]) if attribute in NEEDS else MODEL
    text = changed(key, "cranksite", "s", text) if attribute in NEEDS_A_SITE else text

    warnings = robosim.loads(
        changed(key, attribute, VALUES.get(attribute, "0.3 0.4"[: 7 if "sol" in attribute else 3]), text)
    ).warnings

    assert robosim.loads(MODEL).warnings == ()
    assert {warning.code for warning in warnings} in ({"SIM001"}, {"VAL004"})


@pytest.mark.parametrize(
    ("section", "element"),
    [
        ("sensor", '<user dim="1"/>'),
        ("extension", '<plugin plugin="p"/>'),
        ("deformable", '<flex name="f"/>'),
        *(("worldbody", f"<{tag}/>") for tag in ("flexcomp", "composite", "plugin")),
        *(("equality", f"<{tag}/>") for tag in ("flex", "flexvert", "flexstrain", "distance")),
        *(("actuator", f'<{tag} joint="j"/>') for tag in ("orientation", "plugin")),
    ],
)
def test_an_element_that_is_warned_of_gets_a_warning(section, element):
    warnings = robosim.loads(MODEL.replace("</mujoco>", f"<{section}>{element}</{section}></mujoco>")).warnings

    assert [warning.code for warning in warnings] == ["SIM001"]
