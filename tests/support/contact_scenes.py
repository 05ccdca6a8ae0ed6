"""Small MJCF scenes of convex shapes, with each shape's geometry stated apart from the simulator's."""

import numpy as np
from scipy.spatial.transform import Rotation

import robosim

G = 9.81
FLOOR = '<geom type="plane" size="1 1 1"/>'
KINDS = ("sphere", "capsule", "box", "cylinder", "ellipsoid", "mesh")
SIZES = {
    "sphere": (0.06,),
    "capsule": (0.04, 0.07),
    "box": (0.09, 0.07, 0.05),
    "cylinder": (0.07, 0.05),
    "ellipsoid": (0.1, 0.07, 0.05),
}
# A frustum whose top is off centre.
CORNERS = np.array(
    [(0.09 * x, 0.07 * y, -0.05) for x in (-1, 1) for y in (-1, 1)]
    + [(0.05 * x + 0.01, 0.04 * y, 0.05) for x in (-1, 1) for y in (-1, 1)]
)


def words(numbers):
    return " ".join(map(repr, np.ravel(numbers).tolist()))


def shape(kind, scale=1.0):
    """Return a geom's attributes. A mesh needs `mesh_asset` at the same scale."""
    if kind == "mesh":
        return 'type="mesh" mesh="hull"'
    return f'type="{kind}" size="{words(np.multiply(SIZES[kind], scale))}"'


def mesh_asset(points=CORNERS):
    return f'<asset><mesh name="hull" vertex="{words(points)}"/></asset>'


def reach(kind, direction):
    """Return the support function: how far the shape extends along a unit direction (3, or n×3) in its own frame."""
    if kind == "mesh":
        return (direction @ CORNERS.T).max(axis=-1)
    size, (x, y, z) = SIZES[kind], np.abs(direction).T
    if kind == "box":
        return np.abs(direction) @ size
    if kind == "ellipsoid":
        return np.linalg.norm(direction * size, axis=-1)
    across = np.hypot(x, y) if kind == "cylinder" else 1.0
    return size[0] * across + z * (0.0 if kind == "sphere" else size[1])


def free(name, position, attributes=None, quaternion=(1, 0, 0, 0)):
    place = f'pos="{words(position)}" quat="{words(quaternion)}"'
    geom = f'<geom name="{name}" {attributes or shape("box")}/>'
    return f'<body name="{name}" {place}><freejoint name="{name}"/>{geom}</body>'


def world(bodies, extra="", friction="0.5 0 0", condim=3):
    defaults = f'<default><geom friction="{friction}" condim="{condim}"/></default>'
    return robosim.loads(f"<mujoco>{defaults}<worldbody>{bodies}</worldbody>{extra}</mujoco>")


def simulate(bodies, extra="", friction="0.5 0 0", condim=3, **options):
    return robosim.Simulation(world(bodies, extra, friction, condim), **{"dt": 1e-3} | options)


def jolted(sim, seed):
    """Return the simulation from a start that differs as another processor's rounding might make it."""
    sim.q = sim.q + 1e-12 * np.random.default_rng(seed).normal(size=len(sim.q))
    return sim


def largest_rise(energy):
    return (energy - np.minimum.accumulate(energy)).max()


def random_quaternion(rng):
    return Rotation.random(None, rng).as_quat(scalar_first=True)


def lowest_heights(kind, q, scale=1.0):
    """Return the height of a free shape's lowest point in each frame of its q (frames×7)."""
    down = Rotation.from_quat(q[:, 3:], scalar_first=True).inv().apply(np.array([0.0, 0.0, -1.0]))
    return q[:, 2] - scale * reach(kind, down)


def slope(degrees, heading):
    """Return gravity as it is seen from a slope, and the direction downhill."""
    downhill, angle = np.array([np.cos(heading), np.sin(heading), 0.0]), np.radians(degrees)
    return G * (np.sin(angle) * downhill - (0, 0, np.cos(angle))), downhill


def support_from_world(sim):
    return sum((contact.force for contact in sim.contacts() if contact.links[0] == "world"), np.zeros(3))


def touching(sim):
    return {contact.links for contact in sim.contacts()}
