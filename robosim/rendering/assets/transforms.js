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

function rotationVector([w, ...vector]) {
  const sine = Math.hypot(...vector) * (w < 0 ? -1 : 1);
  return vector.map((part) => (sine ? (part / sine) * 2 * Math.atan2(Math.abs(sine), Math.abs(w)) : 0));
}

function jointMotion({ type, axis, reference, at }, q) {
  const travel = q[at] - reference;
  if (type === "prismatic") return rigid(axis.map((part) => part * travel), [1, 0, 0, 0]);
  if (type === "revolute") return rigid([0, 0, 0], [Math.cos(travel / 2), ...axis.map((part) => part * Math.sin(travel / 2))]);
  return type === "spherical" ? rigid([0, 0, 0], q.subarray(at, at + 4)) : IDENTITY;
}

// The pose that lays a stick of unit length along z from one point to another.
function spanning(ends) {
  const z = [0, 1, 2].map((i) => ends[i + 3] - ends[i]), flat = Math.hypot(z[0], z[1]), length = Math.hypot(...z) || 1;
  const x = flat ? [-z[1] / flat, z[0] / flat, 0] : [1, 0, 0];
  const y = [-z[2] * x[1], z[2] * x[0], z[0] * x[1] - z[1] * x[0]].map((part) => part / length);
  return [...x, 0, ...y, 0, ...z, 0, ...z.map((part, i) => ends[i] + part / 2), 1];
}

// Parents come before their children; the parent -1 is the world. `mocap` has seven numbers for each of `mocapLinks`.
function linkPoses(joints, q, mocapLinks = [], mocap = null) {
  const poses = [], stance = (numbers, at) => rigid(numbers.subarray(at, at + 3), numbers.subarray(at + 3, at + 7));
  for (const joint of joints) {
    const guided = mocapLinks.indexOf(poses.length);
    if (guided >= 0) poses.push(stance(mocap, 7 * guided));
    else if (joint.type === "free") poses.push(stance(q, joint.at));
    else poses.push([joint.before, jointMotion(joint, q), joint.after].reduce(multiply, poses[joint.parent] ?? IDENTITY));
  }
  return poses;
}
