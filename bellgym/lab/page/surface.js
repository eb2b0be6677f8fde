// A canvas that fills its parent, stays sharp, and is drawn at most once for each screen refresh.

import { element } from "./dom.js";

/** `draw(pen, width, height, em)` paints in CSS pixels. `em` is the size of the page's text. */
export function surface(label, draw) {
  const canvas = element(
    "canvas",
    label ? { role: "img", "aria-label": label } : { "aria-hidden": "true" },
  );
  const frame = element("div", { class: "surface" }, canvas);
  let isDue = false;

  function paint() {
    isDue = false;
    const { clientWidth: width, clientHeight: height } = frame;
    if (!width || !height) return;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.lineCap = pen.lineJoin = "round";
    draw(pen, width, height, parseFloat(getComputedStyle(frame).fontSize));
  }

  function redraw() {
    if (!isDue) requestAnimationFrame(paint);
    isDue = true;
  }

  new ResizeObserver(paint).observe(frame);
  return { element: frame, canvas, redraw };
}

export function setFont(pen, size, weight = 400) {
  pen.font = `${weight} ${size}px -apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, Arial, sans-serif`;
}

/** Adds a line through some [x, y] points to the pen's path. */
export function trace(pen, points) {
  points.forEach(([x, y], i) => (i ? pen.lineTo(x, y) : pen.moveTo(x, y)));
}

export function stroke(pen, points, color, width, dash = []) {
  pen.beginPath();
  trace(pen, points);
  pen.setLineDash(dash);
  Object.assign(pen, { strokeStyle: color, lineWidth: width }).stroke();
  pen.setLineDash([]);
}

/** A disc, with a white rim of the given width. */
export function disc(pen, [x, y], radius, color, rim = 0) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle: color }).fill();
  if (rim) Object.assign(pen, { strokeStyle: "white", lineWidth: rim }).stroke();
}

/** Adds a triangle to the pen's path. Its tip is at [x, y], and it points along [dx, dy]. */
export function arrowhead(pen, [x, y], [dx, dy], length, halfWidth = 0.7 * length) {
  const norm = Math.hypot(dx, dy);
  const [ux, uy] = [dx / norm, dy / norm];
  pen.moveTo(x, y);
  pen.lineTo(x - ux * length - uy * halfWidth, y - uy * length + ux * halfWidth);
  pen.lineTo(x - ux * length + uy * halfWidth, y - uy * length - ux * halfWidth);
  pen.lineTo(x, y);
}
