// Unpacks the recording, builds the panel and plays the frames. Names only ever enter the page as text.

const ARRAYS = { f4: Float32Array, f8: Float64Array, u4: Uint32Array, u1: Uint8Array };
const UNITS = { revolute: "rad", prismatic: "m" };
const byId = (id) => document.getElementById(id);

function append(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// The bytes are the length of a JSON header, the header, and the arrays that it points into.
async function unpack(base64) {
  const text = atob(base64), packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const bytes = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  const start = 4 + new DataView(bytes).getUint32(0, true);
  return JSON.parse(new TextDecoder().decode(bytes.slice(4, start)), (_, value) =>
    value?.dtype ? new ARRAYS[value.dtype](bytes.slice(start + value.from, start + value.to)) : value);
}

// What is plotted of a joint: its one number, or else a position and the rotation vector of a quaternion.
function curvesOf({ name, type, at, limits }) {
  if (type in UNITS) return [{ name, unit: UNITS[type], limits, read: (q) => q[at] }];
  const three = (prefix, unit, read) =>
    [..."xyz"].map((axis, i) => ({ name: `${name} ${prefix}${axis}`, unit, limits: [null, null], read: (q) => read(q, i) }));
  const turns = (start) => three("r", "rad", (q, i) => rotationVector(q.subarray(start, start + 4))[i]);
  if (type === "free") return [...three("", "m", (q, i) => q[at + i]), ...turns(at + 3)];
  return type === "spherical" ? turns(at) : [];
}

// Returns the lowest and the highest value, to which the curve is stretched.
function drawChart(canvas, curve, { time, q, nq }) {
  const values = Array.from(time, (_, frame) => curve.read(q.subarray(frame * nq)));
  const low = values.reduce((a, b) => Math.min(a, b)), high = values.reduce((a, b) => Math.max(a, b));
  const height = (value) => canvas.height * (0.5 - (0.76 * (value - (low + high) / 2)) / Math.max(high - low, 1e-3));
  const pen = canvas.getContext("2d");
  const stroke = (color, levels) => {
    Object.assign(pen, { strokeStyle: color, lineWidth: 2.5 }).beginPath();
    levels.forEach((level, i) => pen.lineTo((i * canvas.width) / (levels.length - 1), height(level)));
    pen.stroke();
  };
  for (const limit of curve.limits) if (limit !== null) stroke("#e5a09b", [limit, limit]);
  stroke("#2878c2", values);
  return [low, high];
}

// Returns a function that shows one frame's positions.
function buildPanel(recording) {
  const { name, summary, notes, joints } = recording;
  document.title = `${name} · robosim replay`;
  byId("name").textContent = name;
  byId("summary").textContent = summary;
  for (const note of notes) append(byId("notes"), "li", { textContent: note });
  byId("span").textContent = `Plots run from ${recording.time[0].toFixed(2)} to ${recording.time.at(-1).toFixed(2)} s.`;
  const rows = joints.flatMap((joint) => curvesOf(joint).map((curve) => {
    const row = append(byId("joints"), "div", { className: "joint", title: `${joint.name} moves ${joint.link}` });
    append(row, "span", { textContent: curve.name });
    const output = append(row, "output");
    const canvas = append(append(row, "div", { className: "chart" }), "canvas", { width: 440, height: 60 });
    const scale = append(row, "div", { className: "scale" });
    for (const end of drawChart(canvas, curve, recording).reverse()) append(scale, "small", { textContent: Number(end.toPrecision(3)) });
    return { curve, output };
  }));
  return (q) => {
    for (const { curve: { read, unit, limits: [lower, upper] }, output } of rows) {
      const value = read(q);
      output.textContent = `${Number(value.toFixed(4)).toFixed(4)} ${unit}`;
      output.classList.toggle("at-limit", value <= (lower ?? -Infinity) + 1e-6 || value >= (upper ?? Infinity) - 1e-6);
    }
  };
}

// Returns a function that draws the robot at one frame's positions.
async function buildScene(recording, onChange) {
  const { joints, parts, center, radius, floor, followed, mocap, mocapLinks, lines, lineStarts } = recording;
  const renderer = new Renderer(byId("scene"), floor);
  const camera = new OrbitCamera(byId("scene"), center, radius, onChange);
  const meshes = await Promise.all(recording.meshes.map(async (mesh) =>
    renderer.upload({ ...mesh, image: mesh.png && (await createImageBitmap(new Blob([mesh.png]))) })));
  byId("follow").checked = followed !== null;
  byId("follow").parentElement.style.display = followed === null ? "none" : "";
  const stick = renderer.upload(recording.stick);
  return (q, frame) => {
    const poses = linkPoses(joints, q, mocapLinks, mocap?.subarray(7 * mocapLinks.length * frame)), at = joints[followed]?.at;
    if (byId("follow").checked) camera.offset = [0, 1, 2].map((i) => q[at + i] - recording.q[at + i]);
    if (q[at + 2] >= floor.height) camera.offset[2] = 0; // Bobbing with the gait would shake the picture.
    const shown = parts.filter((part) => part.collision === byId("collisions").checked);
    const drawn = shown.map(({ link, mesh, pose, color }) =>
      ({ mesh: meshes[mesh], pose: multiply(poses[link] ?? IDENTITY, pose), color }));
    for (let line = lineStarts[frame]; line < lineStarts[frame + 1]; line++) {
      drawn.push({ mesh: stick, pose: spanning(lines.subarray(6 * line)), color: recording.lineColor });
    }
    renderer.draw(camera, drawn);
  };
}

async function play() {
  const recording = await unpack(byId("recording").textContent);
  const { time, nq } = recording, last = time.length - 1;
  let frame = 0, clock = time[0], playing = false, stale = true, before;
  const redraw = () => { stale = true; };
  const showPanel = buildPanel(recording), showScene = await buildScene(recording, redraw);

  function seek(to) {
    frame = Math.min(Math.max(to, 0), last);
    clock = time[frame];
    stale = true;
  }

  function setPlaying(on) {
    playing = on && last > 0;
    if (playing && frame === last) seek(0);
    byId("play").textContent = playing ? "Pause" : "Play";
  }

  function tick(now) {
    if (playing) {
      clock += (Math.min(now - (before ?? now), 250) / 1000) * byId("speed").value;
      for (; frame < last && time[frame + 1] <= clock; frame++) stale = true;
      if (frame === last) setPlaying(false);
    }
    if (stale) {
      const q = recording.q.subarray(frame * nq, (frame + 1) * nq);
      showScene(q, frame);
      showPanel(q);
      byId("frame").value = frame;
      byId("time").textContent = `${time[frame].toFixed(3)} / ${time[last].toFixed(3)} s`;
      byId("joints").style.setProperty("--now", `${(100 * frame) / (last || 1)}%`);
    }
    [before, stale] = [now, false];
    requestAnimationFrame(tick);
  }

  byId("frame").max = last;
  byId("frame").oninput = (event) => { setPlaying(false); seek(Number(event.target.value)); };
  byId("speed").onchange = (event) => event.target.blur();
  byId("play").onclick = () => setPlaying(!playing);
  byId("collisions").onchange = byId("follow").onchange = onresize = redraw;
  onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.target.matches("select") || !(step || event.key === " ")) return;
    event.preventDefault(); // The keys are the player's, whichever control has the focus.
    event.target.blur();
    setPlaying(!step && !playing);
    if (step) seek(frame + step);
  };
  setPlaying(!matchMedia("(prefers-reduced-motion: reduce)").matches);
  requestAnimationFrame(tick);
}

play().catch((error) => {
  Object.assign(byId("problem"), { hidden: false, textContent: error.message });
  console.error(error);
});
