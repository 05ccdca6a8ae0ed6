// 4×4 transforms, stored column by column, and the poses of a robot's links.

const IDENTITY = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];

function multiply(a, b) {
  return IDENTITY.map((_, i) => {
    const row = i % 4, column = i - row;
    return a[row] * b[column] + a[row + 4] * b[column + 1] + a[row + 8] * b[column + 2] + a[row + 12] * b[column + 3];
  });
}

function rigid([px, py, pz], [w, x, y, z]) {
  const s = 2 / (w * w + x * x + y * y + z * z);
  return [
    1 - s * (y * y + z * z), s * (x * y + w * z), s * (x * z - w * y), 0,
    s * (x * y - w * z), 1 - s * (x * x + z * z), s * (y * z + w * x), 0,
    s * (x * z + w * y), s * (y * z - w * x), 1 - s * (x * x + y * y), 0,
    px, py, pz, 1,
  ];
}

function jointMotion({ type, axis, reference, at }, q) {
  const travel = q[at] - reference;
  if (type === "prismatic") return rigid(axis.map((part) => part * travel), [1, 0, 0, 0]);
  if (type === "revolute") return rigid([0, 0, 0], [Math.cos(travel / 2), ...axis.map((part) => part * Math.sin(travel / 2))]);
  return type === "spherical" ? rigid([0, 0, 0], q.subarray(at, at + 4)) : IDENTITY;
}

// Parents come before their children; the parent -1 is the world.
function linkPoses(joints, q) {
  const poses = [];
  for (const joint of joints) {
    poses.push(
      joint.type === "free"
        ? rigid(q.subarray(joint.at, joint.at + 3), q.subarray(joint.at + 3, joint.at + 7))
        : [joint.before, jointMotion(joint, q), joint.after].reduce(multiply, poses[joint.parent] ?? IDENTITY),
    );
  }
  return poses;
}
