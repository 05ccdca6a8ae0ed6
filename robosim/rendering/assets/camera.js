// A camera that orbits a point, with z up.

const HALF_VIEW = 0.3; // Half the vertical field of view, in radians.

class OrbitCamera {
  constructor(canvas, center, radius, onChange) {
    Object.assign(this, { canvas, center, radius });
    this.offset = [0, 0, 0];
    this.reset();
    const pointers = new Map();
    const on = (type, handle) =>
      canvas.addEventListener(type, (event) => {
        event.preventDefault();
        if (handle(event) !== false) onChange();
      }, { passive: false });
    on("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, event);
    });
    on("pointermove", (event) => pointers.has(event.pointerId) && this.drag(pointers, event));
    on("lostpointercapture", (event) => pointers.delete(event.pointerId));
    on("wheel", (event) => this.zoom(Math.exp(event.deltaY * (event.deltaMode ? 0.03 : 0.001))));
    on("dblclick", () => this.reset());
    on("contextmenu", () => false);
  }

  reset() {
    const narrowness = Math.min(1, this.canvas.clientWidth / this.canvas.clientHeight);
    const distance = this.radius / Math.sin(HALF_VIEW) / narrowness;
    Object.assign(this, { target: [...this.center], azimuth: -0.95, elevation: 0.38, distance });
  }

  zoom(factor) {
    this.distance = Math.min(Math.max(this.distance * factor, this.radius / 50), this.radius * 200);
  }

  drag(pointers, event) {
    const last = pointers.get(event.pointerId);
    const other = [...pointers.values()].find((pointer) => pointer !== last);
    const dx = event.clientX - last.clientX, dy = event.clientY - last.clientY;
    pointers.set(event.pointerId, event);
    if (other) {
      const span = (finger) => Math.hypot(finger.clientX - other.clientX, finger.clientY - other.clientY) || 1;
      this.zoom(span(last) / span(event));
      this.pan(dx / 2, dy / 2);
    } else if (event.buttons > 1 || event.shiftKey) {
      this.pan(dx, dy);
    } else {
      this.azimuth -= dx * 0.006;
      this.elevation = Math.min(Math.max(this.elevation + dy * 0.006, -1.55), 1.55);
    }
  }

  pan(dx, dy) {
    const [right, up] = this.axes();
    const metresPerPixel = (2 * this.distance * Math.tan(HALF_VIEW)) / this.canvas.clientHeight;
    this.target = this.target.map((part, i) => part + (up[i] * dy - right[i] * dx) * metresPerPixel);
  }

  // The camera's right, up and backward directions.
  axes() {
    const [ca, sa] = [Math.cos(this.azimuth), Math.sin(this.azimuth)];
    const [ce, se] = [Math.cos(this.elevation), Math.sin(this.elevation)];
    return [[-sa, ca, 0], [-se * ca, -se * sa, ce], [ce * ca, ce * sa, se]];
  }

  focus() {
    return this.target.map((part, i) => part + this.offset[i]);
  }

  eye() {
    const back = this.axes()[2];
    return this.focus().map((part, i) => part + back[i] * this.distance);
  }

  clipFromWorld() {
    const axes = this.axes(), eye = this.eye();
    const shift = axes.map((axis) => -axis.reduce((sum, part, i) => sum + part * eye[i], 0));
    const view = [...[0, 1, 2].flatMap((i) => [...axes.map((axis) => axis[i]), 0]), ...shift, 1];
    const focal = 1 / Math.tan(HALF_VIEW), near = this.distance / 30;
    const aspect = this.canvas.width / this.canvas.height;
    return multiply([focal / aspect, 0, 0, 0, 0, focal, 0, 0, 0, 0, -1, -1, 0, 0, -2 * near, 0], view);
  }
}
