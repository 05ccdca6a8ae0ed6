"""Holds everything that the MJCF reader gives against MuJoCo's compiled model."""

import mujoco
import numpy as np
from numpy.testing import assert_allclose

from robosim import JointType, ShapeKind
from robosim.description import Activation
from robosim.model import kinematics
from robosim.model.core import description_of
from robosim.spatial import rotation_from_quaternion

UNBOUNDED = (-np.inf, np.inf)
ACTIVATIONS = [Activation.NONE, Activation.INTEGRATOR, Activation.FILTER, Activation.FILTER_EXACT]


def assert_same_model(robot, model, tolerance=1e-9):
    """`tolerance` is for inertia and what follows from it: MuJoCo keeps mesh vertices in single precision."""
    assert (robot.nq, robot.nv, len(robot.actuators)) == (model.nq, model.nv, model.nu)
    data = mujoco.MjData(model)
    mujoco.mj_integratePos(model, data.qpos, np.random.default_rng(0).uniform(-0.5, 0.5, model.nv), 1.0)
    mujoco.mj_kinematics(model, data)
    poses = kinematics.link_poses(robot, data.qpos)
    _same_positions(robot, robot.rest_pose, model.qpos0)
    _same_bodies(robot, poses, model, data, tolerance)
    _same_geoms(robot, poses, model, data, tolerance)
    _same_sites(robot, poses, model, data)
    _same_joints(robot, model, tolerance)
    _same_tendons(robot, model)
    _same_actuators(robot, model, tolerance)
    _same_keyframes(robot, model)


def _close(ours, theirs, tolerance=1e-12, what=""):
    finite = np.abs(np.asarray(theirs, dtype=float))
    scale = finite[np.isfinite(finite)].max(initial=1e-6)
    assert_allclose(ours, theirs, rtol=0, atol=tolerance * scale + 1e-14, err_msg=what)


def _range(limited, bounds):
    return bounds if np.any(limited) else UNBOUNDED


def _same_positions(robot, ours, theirs):
    _close(kinematics.link_poses(robot, ours), kinematics.link_poses(robot, theirs))


def _same_bodies(robot, poses, model, data, tolerance):
    links = [link for link in robot.links if not link.is_filler]
    assert len(links) == model.nbody - 1
    for index, link in enumerate(links, 1):
        body = model.body(index)
        axes = rotation_from_quaternion(body.iquat)
        assert body.name in ("", link.name)
        _close(poses[link.index, :3], np.c_[data.xmat[index].reshape(3, 3), data.xpos[index]], what=link.name)
        _close(link.mass, body.mass[0], tolerance, link.name)
        _close(link.inertia, axes * body.inertia @ axes.T, tolerance, link.name)
        if link.inertia.any():
            assert_allclose(link.center_of_mass, body.ipos, atol=tolerance)
        assert link.gravity_compensation == model.body_gravcomp[index]


def _same_geoms(robot, poses, model, data, tolerance):
    for link, pose in zip((description_of(robot).world, *robot.links), (np.eye(4), *poses), strict=True):
        for shape in (shape for shape in link.visuals + link.collisions if shape.name):
            geom, placed = model.geom(shape.name), pose @ shape.link_from_shape
            surface = shape.surface
            _close(surface.friction, geom.friction)
            assert (surface.contype, surface.conaffinity, surface.condim) == (
                geom.contype,
                geom.conaffinity,
                geom.condim,
            )
            if shape.kind in (ShapeKind.MESH, ShapeKind.PLANE):
                continue
            counted = {ShapeKind.SPHERE: [0], ShapeKind.CAPSULE: [0, 2], ShapeKind.CYLINDER: [0, 2]}
            size = np.take(shape.size, counted.get(shape.kind, [0, 1, 2]))
            _close(size, geom.size[: len(size)], tolerance, shape.name)
            assert_allclose(placed[:3, 3], data.geom_xpos[geom.id], atol=tolerance)
            turn = placed[:3, :3].T @ data.geom_xmat[geom.id].reshape(3, 3)
            _close(np.abs(turn) if model.nmesh else turn, np.eye(3), 10 * tolerance)  # Principal axes have no sign.


def _same_sites(robot, poses, model, data):
    assert len(robot.sites) == model.nsite
    for index, site in enumerate(robot.sites):
        placed = (poses[robot.link(site.link).index] if site.link else np.eye(4)) @ site.link_from_site
        assert model.site(index).name in ("", site.name)
        _close(placed[:3], np.c_[data.site_xmat[index].reshape(3, 3), data.site_xpos[index]])


def _same_joints(robot, model, tolerance):
    for index, joint in enumerate(joint for joint in robot.joints if joint.nv):
        theirs, dof = model.joint(index), joint.v_index
        assert theirs.name in ("", joint.name)
        assert (joint.q_index, dof) == (theirs.qposadr, theirs.dofadr)
        _close([joint.stiffness, joint.damping], [model.jnt_stiffness[index], model.dof_damping[dof]], tolerance)
        _close([joint.armature, joint.friction], [model.dof_armature[dof], model.dof_frictionloss[dof]])
        if joint.nv == 1:
            _close([joint.lower, joint.upper], _range(theirs.limited, theirs.range))
            _close(joint.spring_rest, model.qpos_spring[joint.q_index])
            _close(joint.actuator_range, _range(model.jnt_actfrclimited[index], model.jnt_actfrcrange[index]))
        elif joint.type is JointType.SPHERICAL:
            _close(joint.upper, _range(theirs.limited, theirs.range)[1])


def _same_tendons(robot, model):
    for tendon in robot.tendons:
        index = model.tendon(tendon.name).id
        wraps = slice(model.tendon_adr[index], model.tendon_adr[index] + model.tendon_num[index])
        if tendon.path:
            assert len(tendon.path) == len(model.wrap_objid[wraps])
            continue
        assert tendon.joints == tuple(model.joint(joint).name for joint in model.wrap_objid[wraps])
        _close(tendon.coefficients, model.wrap_prm[wraps])
        _close([tendon.lower, tendon.upper], _range(model.tendon_limited[index], model.tendon_range[index]))
        _close(tendon.spring_range, model.tendon_lengthspring[index])
        _close([tendon.stiffness, tendon.damping], [model.tendon_stiffness[index], model.tendon_damping[index]])


def _same_actuators(robot, model, tolerance):
    for actuator in robot.actuators:
        theirs, name = model.actuator(actuator.index), actuator.name
        assert theirs.name in ("", name)
        _close(actuator.control_range, _range(theirs.ctrllimited, theirs.ctrlrange), what=name)
        if actuator.joint is None and actuator.tendon is None:
            continue
        target = (model.joint if actuator.joint else model.tendon)(theirs.trnid[0])
        assert target.name in ("", actuator.joint or actuator.tendon)
        assert actuator.activation is ACTIVATIONS[theirs.dyntype[0]], name
        _close(actuator.gear, theirs.gear, what=name)
        _close(actuator.gain, theirs.gainprm[:3] * (1 if theirs.gaintype else np.eye(3)[0]), what=name)
        _close(actuator.bias, theirs.biasprm[:3] * bool(theirs.biastype), tolerance, name)
        _close(actuator.force_range, _range(theirs.forcelimited, theirs.forcerange), what=name)
        _close(actuator.activation_range, _range(theirs.actlimited, theirs.actrange), what=name)
        if actuator.activation in (Activation.FILTER, Activation.FILTER_EXACT):
            _close(actuator.time_constant, theirs.dynprm[0], what=name)


def _same_keyframes(robot, model):
    for theirs in (model.key(index) for index in range(model.nkey)):
        if theirs.name:
            key = robot.keyframes[theirs.name]
            _same_positions(robot, key.q, theirs.qpos)
            _close(key.v, theirs.qvel)
            _close(key.ctrl, theirs.ctrl)
            _close(key.activation[model.actuator_actadr >= 0], theirs.act)
            _close(key.time, theirs.time[0])
