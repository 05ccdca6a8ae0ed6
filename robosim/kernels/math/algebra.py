"""Vectors, rotations and poses."""

from robosim.kernels.language import Real, Value, atan2, formula, maximum, select, sin_cos, sqrt

# Added to a square before its root divides, so that a zero vector gives zero and not NaN.
TINY = 1e-300


class Vec3(Value):
    x: Real
    y: Real
    z: Real


class Mat3(Value):
    """A matrix by its columns: for a rotation R_AB, the axes of B seen in A."""

    x: Vec3
    y: Vec3
    z: Vec3

    def __matmul__(self, v: Vec3) -> Vec3:
        return self.x * v.x + self.y * v.y + self.z * v.z


class Symmetric(Value):
    """A symmetric 3×3 matrix."""

    xx: Real
    yy: Real
    zz: Real
    xy: Real
    xz: Real
    yz: Real

    def __matmul__(self, v: Vec3) -> Vec3:
        rows = Vec3(self.xx, self.xy, self.xz), Vec3(self.xy, self.yy, self.yz), Vec3(self.xz, self.yz, self.zz)
        return Mat3(*rows) @ v


class Quaternion(Value):
    w: Real
    vector: Vec3

    def __matmul__(self, other: "Quaternion") -> "Quaternion":
        vector = other.vector * self.w + self.vector * other.w + cross(self.vector, other.vector)
        return Quaternion(self.w * other.w - dot(self.vector, other.vector), vector)


class Pose(Value):
    rotation: Mat3
    position: Vec3

    def __matmul__(self, other: "Pose") -> "Pose":
        return Pose(compose(self.rotation, other.rotation), transform_point(self, other.position))


ZERO = Vec3(0.0, 0.0, 0.0)
X, Y, Z = Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0)


@formula
def dot(a: Vec3, b: Vec3) -> Real:
    return a.x * b.x + a.y * b.y + a.z * b.z


@formula
def cross(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@formula
def add_cross(start: Vec3, a: Vec3, b: Vec3) -> Vec3:
    """Return start + a × b, in an order that fuses every product with a sum."""
    return start + Vec3(a.y * b.z, a.z * b.x, a.x * b.y) - Vec3(a.z * b.y, a.x * b.z, a.y * b.x)


@formula
def each_times(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.x * b.x, a.y * b.y, a.z * b.z)


@formula
def norm(a: Vec3) -> Real:
    return sqrt(dot(a, a))


@formula
def unit(a: Vec3) -> Vec3:
    return a * (1.0 / sqrt(dot(a, a) + TINY))


@formula
def perpendicular(a: Vec3) -> Vec3:
    """Return a unit vector at right angles to the unit vector `a`."""
    return unit(select(abs(a.y) < 0.8, Vec3(a.z, 0.0, -a.x), Vec3(0.0, a.z, -a.y)))


@formula
def outer(a: Vec3, b: Vec3) -> Symmetric:
    """Return a bᵀ for parallel vectors."""
    return Symmetric(a.x * b.x, a.y * b.y, a.z * b.z, a.x * b.y, a.x * b.z, a.y * b.z)


@formula
def columns(A: Mat3) -> tuple[Vec3, Vec3, Vec3]:
    return A.x, A.y, A.z


@formula
def compose(R_AB: Mat3, R_BC: Mat3) -> Mat3:
    return Mat3(R_AB @ R_BC.x, R_AB @ R_BC.y, R_AB @ R_BC.z)


@formula
def inverse_rotate(R_AB: Mat3, v_A: Vec3) -> Vec3:
    return Vec3(dot(R_AB.x, v_A), dot(R_AB.y, v_A), dot(R_AB.z, v_A))


@formula
def solve_by_columns(A: Mat3, b: Vec3) -> Vec3:
    """Return the x for which A x = b, by Cramer's rule."""
    minors = cross(A.y, A.z), cross(A.z, A.x), cross(A.x, A.y)
    return Vec3(*(dot(minor, b) for minor in minors)) * (1.0 / dot(A.x, minors[0]))


@formula
def solve(A: Symmetric, b: Vec3) -> Vec3:
    return solve_by_columns(Mat3(A @ X, A @ Y, A @ Z), b)


@formula
def transform_point(X_AB: Pose, p_B: Vec3) -> Vec3:
    R = X_AB.rotation
    return X_AB.position + R.x * p_B.x + R.y * p_B.y + R.z * p_B.z


@formula
def relative(X_WA: Pose, X_WB: Pose) -> Pose:
    """Return X_AB."""
    R = X_WA.rotation
    return Pose(
        Mat3(*(inverse_rotate(R, axis) for axis in X_WB.rotation)), inverse_rotate(R, X_WB.position - X_WA.position)
    )


@formula
def turned_about_z(R: Mat3, sine: Real, cosine: Real) -> Mat3:
    return Mat3(R.x * cosine + R.y * sine, R.y * cosine - R.x * sine, R.z)


@formula
def normalized(q: Quaternion) -> Quaternion:
    return q * (1.0 / sqrt(q.w * q.w + dot(q.vector, q.vector)))


@formula
def rotation_matrix(q: Quaternion) -> Mat3:
    """Return the rotation of a quaternion of any non-zero length."""
    v = q.vector
    s = v * (2.0 / (q.w * q.w + dot(v, v)))
    p, w = outer(s, v), s * q.w
    return Mat3(
        Vec3(1.0 - p.yy - p.zz, p.xy + w.z, p.xz - w.y),
        Vec3(p.xy - w.z, 1.0 - p.xx - p.zz, p.yz + w.x),
        Vec3(p.xz + w.y, p.yz - w.x, 1.0 - p.xx - p.yy),
    )


@formula
def quaternion_of(R: Mat3) -> Quaternion:
    """Return the one whose w is not negative. Each candidate is a multiple of it, and the longest is the most exact."""
    w, x, y, z = 1.0 + R.x.x + R.y.y + R.z.z, R.x.x, R.y.y, R.z.z
    skew, xy, xz, yz = Vec3(R.y.z - R.z.y, R.z.x - R.x.z, R.x.y - R.y.x), R.x.y + R.y.x, R.x.z + R.z.x, R.y.z + R.z.y
    by_x, by_y = Quaternion(skew.x, Vec3(1.0 + x - y - z, xy, xz)), Quaternion(skew.y, Vec3(xy, 1.0 - x + y - z, yz))
    by_axis = select(z > maximum(x, y), Quaternion(skew.z, Vec3(xz, yz, 1.0 - x - y + z)), select(x > y, by_x, by_y))
    return normalized(select(w > 0.5, Quaternion(w, skew), select(by_axis.w < 0.0, -by_axis, by_axis)))


@formula
def turned_by(q: Quaternion, rotation: Vec3) -> Quaternion:
    """Return the unit quaternion after a turn by a rotation vector in its own axes."""
    angle = maximum(norm(rotation), 1e-150)
    sine, cosine = sin_cos(angle * 0.5)
    return normalized(q @ Quaternion(cosine, rotation * (sine / angle)))


@formula
def rotation_between(start: Quaternion, end: Quaternion) -> Vec3:
    """Undo `turned_by`: return the shortest rotation vector."""
    turn = Quaternion(start.w, -start.vector) @ end
    sine = maximum(norm(turn.vector), 1e-150)
    return turn.vector * (select(turn.w < 0.0, -2.0, 2.0) * atan2(sine, abs(turn.w)) / sine)
