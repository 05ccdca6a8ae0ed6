"""Small USD stages, as text."""

SI = 'metersPerUnit = 1; upAxis = "Z"'
INERTIA = "float physics:mass = {}; float3 physics:diagonalInertia = {}; point3f physics:centerOfMass = ({}, 0, 0)"
MASS = INERTIA.format(2, (0.1, 0.2, 0.25), 0.5)


def prim(kind, name, *inside, schemas=(), metadata=""):
    """It takes one line, if what is inside takes none."""
    applied = f"prepend apiSchemas = {list(schemas)}".replace("'", '"') if schemas else ""
    return f'def {kind} "{name}" ({"; ".join(filter(None, (applied, metadata)))}) {{ {"".join(map(ended, inside))}}}\n'


def ended(part):
    return part if part.endswith("\n") or not part else part + "; "


def at(x=0, y=0, z=0, more="", order=""):
    order = f'uniform token[] xformOpOrder = ["xformOp:translate"{order}]'
    return f"double3 xformOp:translate = ({x}, {y}, {z}); {more}{order}"


def body(name, *inside, mass=MASS, schemas=()):
    return prim("Xform", name, mass, *inside, schemas=("PhysicsRigidBodyAPI", "PhysicsMassAPI", *schemas))


def joint(kind, name, parent, child, *inside, schemas=()):
    ends = (f"rel physics:body{side} = </r/{end}>" for side, end in enumerate((parent, child)) if end)
    return prim(f"Physics{kind}Joint", name, *ends, *inside, schemas=schemas)


def stage(*prims, units=SI):
    """The first prim is on line 4."""
    return f'#usda 1.0\n(defaultPrim = "r"; {units})\ndef Xform "r" {{\n{"".join(prims)}}}\n'


def pendulum(*inside, kind="Revolute", schemas=(), units=SI, extra=""):
    hinge = joint(kind, "pivot", None, "bob", "point3f physics:localPos0 = (0, 0, 1)", *inside, schemas=schemas)
    return stage(body("bob", at(z=1)), hinge, extra, units=units)


def collider(kind, name, *inside, schemas=()):
    return prim(kind, name, *inside, schemas=("PhysicsCollisionAPI", *schemas))
