// Draws lit meshes, a floor grid and their shadow on it, with WebGL 2.

const BACKGROUND = [0.957, 0.965, 0.976];
const SUN = [0.35, -0.2, 1];
const [SOLID, SHADOW, FLOOR] = [0, 1, 2];

const VERTEX_SHADER = `#version 300 es
uniform mat4 clipFromWorld, worldFromPart;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tint;
layout(location = 3) in vec2 uv;
out vec3 point, facing;
out vec4 paint;
out vec2 texel;
void main() {
  point = (worldFromPart * vec4(position, 1)).xyz;
  facing = mat3(worldFromPart) * normal;
  paint = tint;
  texel = vec2(uv.x, 1.0 - uv.y);
  gl_Position = clipFromWorld * vec4(point, 1);
}`;

const FRAGMENT_SHADER = `#version 300 es
precision highp float;
uniform int pass;
uniform vec3 eye, focus;
uniform vec4 color;
uniform float cell, reach, ground;
uniform sampler2D image;
in vec3 point, facing;
in vec4 paint;
in vec2 texel;
out vec4 result;
float lines(float spacing) {
  vec2 place = point.xy / spacing, width = fwidth(place);
  vec2 away = abs(fract(place - 0.5) - 0.5) / width;
  return (1.0 - min(min(away.x, away.y), 1.0)) * (1.0 - smoothstep(0.1, 0.4, max(width.x, width.y)));
}
void main() {
  if (pass == ${FLOOR}) {
    float fade = 1.0 - smoothstep(0.2, 1.0, distance(point.xy, focus.xy) / reach);
    result = vec4(0.3, 0.36, 0.45, fade * (0.05 + 0.16 * lines(cell) + 0.24 * lines(5.0 * cell)));
  } else if (pass == ${SHADOW}) {
    if (point.z < ground) discard;
    result = vec4(0.1, 0.14, 0.22, 0.16);
  } else {
    vec3 toEye = normalize(eye - point), sun = normalize(vec3(${SUN}) + 0.6 * toEye);
    vec3 n = normalize(gl_FrontFacing ? facing : -facing);
    vec4 base = color * paint * texture(image, texel);
    float light = 0.3 + 0.12 * n.z + 0.6 * max(dot(n, sun), 0.0) + 0.28 * abs(dot(n, toEye));
    float gloss = 0.1 * pow(max(dot(n, normalize(sun + toEye)), 0.0), 40.0);
    result = vec4(pow((pow(base.rgb, vec3(2.2)) + 0.015) * light + gloss, vec3(1.0 / 2.2)), base.a);
  }
}`;

// Vertices are already split along creases, so the mean of the faces around each is its normal.
function vertexNormals(vertices, faces) {
  const normals = new Float32Array(vertices.length);
  for (let f = 0; f < faces.length; f += 3) {
    const a = 3 * faces[f], b = 3 * faces[f + 1], c = 3 * faces[f + 2];
    for (let i = 0; i < 3; i++) {
      const j = (i + 1) % 3, k = (i + 2) % 3;
      const part = (vertices[b + j] - vertices[a + j]) * (vertices[c + k] - vertices[a + k])
        - (vertices[b + k] - vertices[a + k]) * (vertices[c + j] - vertices[a + j]);
      normals[a + i] += part;
      normals[b + i] += part;
      normals[c + i] += part;
    }
  }
  for (let v = 0; v < normals.length; v += 3) {
    const length = Math.hypot(normals[v], normals[v + 1], normals[v + 2]) || 1;
    for (let i = 0; i < 3; i++) normals[v + i] /= length;
  }
  return normals;
}

class Renderer {
  constructor(canvas, floor) {
    const gl = canvas.getContext("webgl2", { alpha: false, stencil: true, preserveDrawingBuffer: true });
    if (!gl) throw new Error("This browser has no WebGL 2, which the replay needs.");
    Object.assign(this, { canvas, floor, gl, program: gl.createProgram(), locations: {} });
    for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX_SHADER], [gl.FRAGMENT_SHADER, FRAGMENT_SHADER]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
    }
    gl.linkProgram(this.program);
    gl.useProgram(this.program);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    gl.vertexAttrib4f(2, 1, 1, 1, 1);
    this.blank = this.texture(new ImageData(new Uint8ClampedArray([255, 255, 255, 255]), 1));
    const corners = new Float32Array([-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0]);
    this.square = this.upload({ vertices: corners, faces: new Uint32Array([0, 1, 2, 0, 2, 3]) });
  }

  texture(image) {
    const { gl } = this, texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, image);
    gl.generateMipmap(gl.TEXTURE_2D);
    return texture;
  }

  upload({ vertices, faces, colors, uv, image }) {
    const { gl } = this, layout = gl.createVertexArray();
    gl.bindVertexArray(layout);
    [[vertices, 3], [vertexNormals(vertices, faces), 3], [colors, 4], [uv, 2]].forEach(([values, size], slot) => {
      if (!values) return;
      gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
      gl.bufferData(gl.ARRAY_BUFFER, values, gl.STATIC_DRAW);
      gl.enableVertexAttribArray(slot);
      gl.vertexAttribPointer(slot, size, values === colors ? gl.UNSIGNED_BYTE : gl.FLOAT, values === colors, 0, 0);
    });
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, faces, gl.STATIC_DRAW);
    return { layout, count: faces.length, texture: image ? this.texture(image) : this.blank };
  }

  uniform(name) {
    return (this.locations[name] ??= this.gl.getUniformLocation(this.program, name));
  }

  drawPass(pass, clipFromWorld, parts) {
    const { gl } = this;
    gl.uniform1i(this.uniform("pass"), pass);
    gl.uniformMatrix4fv(this.uniform("clipFromWorld"), false, clipFromWorld);
    for (const { mesh, pose, color = [1, 1, 1, 1] } of parts) {
      gl.uniformMatrix4fv(this.uniform("worldFromPart"), false, pose);
      gl.uniform4fv(this.uniform("color"), color);
      gl.bindTexture(gl.TEXTURE_2D, mesh.texture);
      gl.bindVertexArray(mesh.layout);
      gl.drawElements(gl.TRIANGLES, mesh.count, gl.UNSIGNED_INT, 0);
    }
  }

  drawFloor(camera, clipFromWorld, parts) {
    const { gl } = this, { height, cell } = this.floor;
    const [x, y, z] = camera.focus(), reach = camera.radius * 4;
    gl.uniform3f(this.uniform("focus"), x, y, z);
    for (const [name, value] of Object.entries({ cell, reach, ground: height })) gl.uniform1f(this.uniform(name), value);
    const pose = [reach, 0, 0, 0, 0, reach, 0, 0, 0, 0, 1, 0, x, y, height, 1];
    this.drawPass(FLOOR, clipFromWorld, [{ mesh: this.square, pose }]);
    // The stencil lets each pixel darken once, however many parts shade it.
    gl.enable(gl.STENCIL_TEST);
    gl.stencilFunc(gl.EQUAL, 0, 255);
    gl.stencilOp(gl.KEEP, gl.KEEP, gl.INCR);
    const flatten = [1, 0, 0, 0, 0, 1, 0, 0, -SUN[0], -SUN[1], 0, 0, SUN[0] * height, SUN[1] * height, height, 1];
    this.drawPass(SHADOW, multiply(clipFromWorld, flatten), parts);
    gl.disable(gl.STENCIL_TEST);
  }

  draw(camera, parts) {
    const { gl, canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    gl.viewport(0, 0, width, height);
    gl.clearColor(...BACKGROUND, 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT | gl.STENCIL_BUFFER_BIT);
    gl.uniform3fv(this.uniform("eye"), camera.eye());
    const clipFromWorld = camera.clipFromWorld();
    gl.disable(gl.DEPTH_TEST);
    this.drawFloor(camera, clipFromWorld, parts);
    gl.enable(gl.DEPTH_TEST);
    this.drawPass(SOLID, clipFromWorld, [...parts].sort((a, b) => b.color[3] - a.color[3]));
  }
}
