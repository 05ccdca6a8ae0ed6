"""Seeded random trees, as MJCF text and as a Pinocchio model that is built from the same numbers."""

from dataclasses import dataclass
from functools import cache

import mujoco
import numpy as np
import pinocchio as pin
from scipy.spatial.transform import Rotation

import robosim
from support.drawn_robots import words

_LINK_JOINTS = (["hinge"], ["slide"], ["ball"], [], ["slide", "hinge"], ["hinge", "hinge"], ["slide", "ball"])


@dataclass(frozen=True)
class Tree:
    text: str
    robot: robosim.Robot
    mujoco: mujoco.MjModel
    pinocchio: pin.Model
    names: list[str]
    order: list[int]
    references: np.ndarray

    def state(self, seed, count=None):
        """Return q, v and a third vector of nv, with a first axis if there is a count."""
        if count is not None:
            states = [self.state(1000 * seed + index) for index in range(count)]
            return tuple(np.array(column) for column in zip(*states, strict=True))
        rng, q = np.random.default_rng(seed), self.mujoco.qpos0.copy()
        mujoco.mj_integratePos(self.mujoco, q, rng.uniform(-2, 2, self.mujoco.nv), 1.0)
        return q, *rng.normal(size=(2, self.mujoco.nv))

    def for_pinocchio(self, q):
        return (q - self.references)[self.order]


def _placement(rng, offset=0.0):
    rotation, position = Rotation.random(random_state=rng), rng.uniform(-0.5, 0.5, 3) + offset
    text = f'pos="{words(position)}" quat="{words(np.roll(rotation.as_quat(), 1))}"'
    return text, pin.SE3(rotation.as_matrix(), position)


def _shift(position):
    return pin.SE3(np.eye(3), position)


class _Builder:
    def __init__(self, seed, armature, passive):
        self.rng, self.armature, self.passive = np.random.default_rng(seed), armature, passive
        self.model, self.order, self.references, self.armatures, self.names = pin.Model(), [], [], [], []

    def add(self, parent, joint, placement, armature, reference=0.0):
        start = len(self.order)
        self.order += [start + k for k in ((1, 2, 3, 0) if joint.nq == 4 else range(joint.nq))]
        self.references += [reference] * joint.nq
        self.armatures += [armature] * joint.nv
        return self.model.addJoint(parent, joint, placement, f"joint{start}")

    def joint(self, kind, parent, X_JB):
        """Return its text, Pinocchio's joint, and the pose of the body in that."""
        rng = self.rng
        armature, reference = rng.uniform(0, 0.2) * self.armature, rng.normal()
        anchor, axis = rng.uniform(-0.3, 0.3, 3), Rotation.random(random_state=rng).apply([1.0, 0.0, 0.0])
        text = f'<joint name="j{len(self.order)}" type="{kind}" armature="{armature}" {self.passive}'
        if kind == "free":  # This pair has MuJoCo's velocities: linear in the world, angular in the link.
            parent = self.add(0, pin.JointModelTranslation(), pin.SE3.Identity(), armature)
            return (
                text + "/>",
                self.add(parent, pin.JointModelSpherical(), pin.SE3.Identity(), armature),
                _shift(0 * axis),
            )
        text += f' pos="{words(anchor)}"'
        if kind == "ball":
            joint, reference = pin.JointModelSpherical(), 0.0
        else:
            joint = (pin.JointModelRevoluteUnaligned if kind == "hinge" else pin.JointModelPrismaticUnaligned)(axis)
            text += f' axis="{words(axis)}" ref="{reference}" springref="{reference + 0.3}"'
        return text + "/>", self.add(parent, joint, X_JB * _shift(anchor), armature, reference), _shift(-anchor)

    def body(self, kinds, parent, X_JP, offset):
        rng, name = self.rng, f"b{len(self.names)}"
        self.names.append(name)
        pose, X_PB = _placement(rng, offset)
        text, X_JB = f'<body name="{name}" {pose}>', X_JP * X_PB
        for kind in kinds:
            joint, parent, X_JB = self.joint(kind, parent, X_JB)
            text += joint
        (pose, X_BI), mass, squares = _placement(rng), rng.uniform(0.5, 3), rng.uniform(0.01, 0.1, 3)
        text += f'<inertial {pose} mass="{mass}" diaginertia="{words(squares.sum() - squares)}"/>'
        self.model.appendBodyToJoint(
            parent, pin.Inertia(mass, np.zeros(3), np.diag(squares.sum() - squares)), X_JB * X_BI
        )
        pose, X_BS = _placement(rng)
        for frame, placement in ((name, X_JB), (f"{name}_site", X_JB * X_BS)):
            self.model.addFrame(pin.Frame(frame, parent, 0, placement, pin.FrameType.OP_FRAME))
        return f'{text}<site name="{name}_site" {pose}/>', parent, X_JB


@cache
def random_tree(seed, roots=("free", "hinge", "fixed"), links=7, armature=True, offset=0.0, passive="", only=None):
    """Each root carries so many links; seven of them have every kind of joint, unless `only` names one."""
    builder, text = _Builder(seed, armature, passive), ""
    for root in roots:
        opening, *place = builder.body([] if root == "fixed" else [root], 0, pin.SE3.Identity(), offset)
        text, path = text + opening, [place]
        for index in builder.rng.permutation(links):
            while len(path) > 1 and builder.rng.random() < 0.3:
                text, path = text + "</body>", path[:-1]
            opening, *place = builder.body([only] if only else _LINK_JOINTS[index % 7], *path[-1], 0.0)
            text, path = text + opening, [*path, place]
        text += "</body>" * len(path)
    builder.model.armature = np.array(builder.armatures)
    text = f'<mujoco model="tree"><compiler angle="radian"/><worldbody>{text}</worldbody></mujoco>'
    models = robosim.loads(text), mujoco.MjModel.from_xml_string(text), builder.model
    return Tree(text, *models, builder.names, builder.order, np.array(builder.references))
