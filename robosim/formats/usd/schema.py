"""The attributes of UsdPhysics, and those of PhysX and Newton for rigid bodies, in one of three classes.

What is `HONOURED` has its schema's meaning. What is `INERT` tunes another engine's solver, or how that cooks a mesh.
What is `WARNED` gets a warning unless it has a value that changes nothing. * stands for an axis.
"""

import re
from typing import NamedTuple

from robosim.formats.unsupported import LEFT_OUT
from robosim.formats.usd.stage import Prim


class _Feature(NamedTuple):
    """Values from `lowest` to `highest` change nothing."""

    name: str
    hint: str = LEFT_OUT
    lowest: float = 0.0
    highest: float = 0.0


def _names(**spaces: str) -> frozenset[str]:
    """An underscore in a namespace stands for the axis."""
    prefixes = {f"{space.replace('_', ':*:').rstrip(':')}:": words for space, words in spaces.items()}
    return frozenset(prefix + word for prefix, words in prefixes.items() for word in words.split())


HONOURED = _names(
    physics="gravityDirection gravityMagnitude rigidBodyEnabled kinematicEnabled velocity angularVelocity mass density "
    "centerOfMass diagonalInertia principalAxes collisionEnabled approximation dynamicFriction restitution "
    "filteredGroups invertFilteredGroups mergeGroup filteredPairs body0 body1 localPos0 localPos1 localRot0 localRot1 "
    "jointEnabled excludeFromArticulation axis lowerLimit upperLimit",
    limit_physics="low high",
    drive_physics="type stiffness damping maxForce targetPosition targetVelocity",
    state_physics="position velocity",
    physxRigidBody="disableGravity",
    physxCollision="restOffset",
    physxMaterial="frictionCombineMode restitutionCombineMode compliantContactStiffness compliantContactDamping",
    physxArticulation="enabledSelfCollisions",
    physxJoint="armature maxJointVelocity",
    physxJointAxis_="armature maxJointVelocity dynamicFrictionEffort staticFrictionEffort viscousFrictionCoefficient",
    physxMimicJoint_="gearing offset referenceJoint referenceJointAxis",
    newton="selfCollisionEnabled jointsAddMobility armature damping friction velocityLimit inertia contactMargin "
    "torsionalFriction rollingFriction contactStiffness contactDamping mimicEnabled mimicJoint mimicCoef0 mimicCoef1",
)
INERT = _names(
    physics="simulationOwner",
    physxRigidBody="cfmScale contactSlopCoefficient enableCCD enableSpeculativeCCD maxAngularVelocity "
    "maxContactImpulse maxDepenetrationVelocity maxLinearVelocity retainAccelerations sleepThreshold "
    "stabilizationThreshold solverPositionIterationCount solverVelocityIterationCount",
    physxCollision="contactOffset",
    physxMaterial="dampingCombineMode",
    physxArticulation="articulationEnabled sleepThreshold stabilizationThreshold solverPositionIterationCount "
    "solverVelocityIterationCount",
    physxLimit_="bounceThreshold damping",
    physxMimicJoint_="dampingRatio",
    newton="limitDamping shellThickness contactGap contactFrictionGain maxHullVertices",
)
_INF, _ENDLESS = float("inf"), 1e16
_SIMPLE = {
    name: feature
    for names, feature in {
        "physics:startsAsleep": _Feature("bodies that start asleep", "they move from the start"),
        "physics:breakForce physics:breakTorque": _Feature("joints that break", "they hold", _ENDLESS, _INF),
        "physics:coneAngle0Limit physics:coneAngle1Limit": _Feature(
            "cone limits", "the joint turns freely", -_INF, -1e-30
        ),
        "physxRigidBody:linearDamping physxRigidBody:angularDamping": _Feature("dampings of a whole body"),
        "physxRigidBody:lockedPosAxis physxRigidBody:lockedRotAxis": _Feature("locked axes of a body"),
        "physxRigidBody:enableGyroscopicForces": _Feature("bodies without gyroscopic forces", "they have them", 1, 1),
        "physxRigidBody:solveContact": _Feature("contacts without force", "they push", 1, 1),
        "physxCollision:torsionalPatchRadius physxCollision:minTorsionalPatchRadius": _Feature("torsional patches"),
        "physxMaterial:compliantContactAccelerationSpring": _Feature("contact springs by mass", "they are in N/m"),
        "physxJoint:jointFriction": _Feature("joint frictions that grow with the load"),
        "physxLimit:*:restitution": _Feature("joint limits that bounce"),
        "physxMimicJoint:*:naturalFrequency": _Feature("springy mimics", "they are rigid", -_INF),
        "newton:contactAdhesion": _Feature("adhesive contacts", lowest=-_INF),
        "mjc:actuatorgravcomp": _Feature("gravity compensations through actuators", "they are passive forces"),
    }.items()
    for name in names.split()
}
# The others are warned of where they are read.
WARNED = frozenset(_SIMPLE) | _names(
    physics="staticFriction minDistance maxDistance", physxLimit_="stiffness", newton="limitStiffness massModel"
)
_AXIS = re.compile(r":(?:angular|linear|cone|distance|(?:rot|trans)[XYZ]):")


def note_settings(prim: Prim) -> None:
    """Note the attributes of a prim that are warned of wherever they stand."""
    for attribute in sorted(prim.written):
        if feature := _SIMPLE.get(_AXIS.sub(":*:", attribute)):
            value = prim.number(attribute, default=feature.lowest, finite=False)
            if not feature.lowest <= value <= feature.highest:
                prim.note_unsupported(feature.name, feature.hint, attribute)
