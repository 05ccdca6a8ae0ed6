"""The rules about softness say what MuJoCo then does."""

import re

import mujoco
import pytest

import robosim

SOFT = '<default><geom solref="0.02 1"/></default>'


@pytest.fixture
def found(tmp_path):
    def validate(text):
        (path := tmp_path / "model.xml").write_text(text)
        return robosim.validate(path, select=["SFT"])

    return validate


def slide(joint, actuator="", default=SOFT):
    return f"""<mujoco>{default}<worldbody><body name="part">
      <joint name="slide" type="slide" axis="1 0 0" range="0 0.04" {joint}/><geom size="0.02" mass="0.2"/>
    </body></worldbody><actuator>{actuator}</actuator></mujoco>"""


def finger(offset, default=SOFT, more=""):
    """The tip is no child of the palm, so the two collide."""
    return f"""<mujoco>{default}<worldbody><body name="palm" pos="0 0 1"><joint/><geom type="box" size=".05 .05 .02"/>
      <body name="knuckle" pos="0 0 {offset}"><joint axis="0 1 0" range="-20 20"/><geom size="0.005"/>
        <body name="tip" pos="0 0 0.03"><joint axis="1 0 0" range="-20 20"/><geom size="0.02"/></body>
      </body></body></worldbody>{more}</mujoco>"""


def after(text, ctrl=(), force=0.0):
    model = mujoco.MjModel.from_xml_string(text)
    data = mujoco.MjData(model)
    data.ctrl, data.qfrc_applied = ctrl, force
    mujoco.mj_step(model, data, 3000)
    return data.qpos[0]


@pytest.mark.parametrize(("default", "severity"), [(SOFT, "note"), ("", "warning")])
def test_a_servo_that_is_weaker_than_its_friction(found, default, severity):
    servo = '<position joint="slide" kp="150" ctrlrange="0 0.04"/>'

    (finding,) = found(slide('frictionloss="25"', servo, default))

    assert (finding.code, finding.severity, finding.element) == ("SFT001", severity, "slide")
    assert "at most 6 N against 25 N" in finding.message
    assert found(slide('frictionloss="5"', servo, default)) == []


def test_a_passive_joint_or_an_unbounded_drive_may_have_any_friction(found):
    assert found(slide('frictionloss="25"', default="")) == []
    assert found(slide('frictionloss="25"', '<position joint="slide" kp="150"/>', default="")) == []


@pytest.mark.parametrize(("default", "severity"), [(SOFT, "note"), ("", "warning")])
def test_links_that_overlap_in_every_pose(found, default, severity):
    model = mujoco.MjModel.from_xml_string(finger(0, default))
    mujoco.mj_forward(model, data := mujoco.MjData(model))

    (finding,) = found(finger(0, default))

    assert (finding.code, finding.severity, finding.element) == ("SFT002", severity, "tip")
    assert float(re.search(r"(\S+) mm", finding.message)[1]) == pytest.approx(-1000 * data.contact.dist.min(), rel=0.1)


def test_links_that_can_part_or_do_not_collide_pass(found):
    assert found(finger(0.02)) == []
    assert found(finger(0, more='<contact><exclude body1="palm" body2="tip"/></contact>')) == []
    assert found(finger(0, '<default><geom contype="2"/></default>')) == []
    assert found(finger(0).replace('"0 0 0.03"', '"0.05 0 0.02"').replace("-20 20", "-90 9")) == []


@pytest.mark.parametrize(
    ("joint", "actuator", "load"),
    [
        ('solreflimit="0.1 1" damping="1"', "", {"force": 10.0}),
        ('solreflimit="-100 -20"', "", {"force": 10.0}),
        ('solreflimit="0.1 1" damping="1"', '<position joint="slide" kp="200" ctrlrange="0 0.1"/>', {"ctrl": [0.1]}),
    ],
)
def test_a_limit_gives_way_as_far_as_in_mujoco(found, joint, actuator, load):
    (finding,) = found(slide(joint, actuator))

    assert finding.code == "SFT003"
    beyond = float(re.search(r"about (\S+) m", finding.message)[1])
    assert beyond == pytest.approx(after(slide(joint, actuator), **load) - 0.04, rel=0.05)  # It has two digits.


def test_a_stiff_limit_and_a_rigid_file_pass(found):
    assert found(slide('solreflimit="0.004 1"')) == []
    assert found(slide("", default="").replace('mass="0.2"', 'mass="0.01"')) == []
