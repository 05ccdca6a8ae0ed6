"""Per-axis factors F on a lone free body. Its response to contact is √F M⁻¹ √F, which stays symmetric.

The mechanism holds the square roots.
"""

from robosim.kernels.language import on_demand, optional_stage
from robosim.kernels.math.algebra import Vec3, cross, each_times, inverse_rotate
from robosim.kernels.math.spatial import Spatial, about
from robosim.kernels.records.mechanism import Body, Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import turning_dofs


@optional_stage(on_demand, one_world=True)
def scale_wrench(body: Body, wrench: Spatial) -> Spatial:
    center, mechanism = body.pose.rotation @ body.mass.center, body.mechanism
    moment = each_times(about(wrench, center).angular, mechanism.angular_factor)
    return about(Spatial(moment, each_times(wrench.linear, mechanism.linear_factor)), -center)


@optional_stage(on_demand, one_world=True)
def scale_changes(mechanism: Mechanism, linear_factor: Vec3, angular_factor: Vec3) -> None:
    """Scale the dofs' `change`, taken at the centre of mass in world axes."""
    body = mechanism.bodies[0]
    R_WB, (x, y, z), (a, b, c) = body.pose.rotation, (body.dofs[0], body.dofs[1], body.dofs[2]), turning_dofs(body)
    center, spin = R_WB @ body.mass.center, R_WB @ Vec3(a.change, b.change, c.change)
    linear = each_times(Vec3(x.change, y.change, z.change) + cross(spin, center), linear_factor)
    spin = each_times(spin, angular_factor)
    linear, spin = linear - cross(spin, center), inverse_rotate(R_WB, spin)
    x.change, y.change, z.change, a.change, b.change, c.change = linear.x, linear.y, linear.z, spin.x, spin.y, spin.z


@optional_stage(on_demand, one_world=True)
def lock_free_motion(world: World, mechanism: Mechanism) -> None:
    """Keep gyroscopic torque from turning the body about a locked axis."""
    factor = mechanism.angular_factor
    is_free = Vec3(1.0 * (factor.x > 0), 1.0 * (factor.y > 0), 1.0 * (factor.z > 0))
    scale_changes(mechanism, Vec3(1.0, 1.0, 1.0), is_free)
    for dof in mechanism.dofs:
        dof.next_speed = dof.free_speed = dof.speed + world.dt * dof.change
