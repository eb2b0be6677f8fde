// What the two pictures share: a square frame with axes, and the marks that appear in both.

import { number } from "../format.js";
import { colors } from "../palette.js";
import { disc, setFont, stroke, trace } from "../surface.js";

export const tints = {
  start: colors.sides[0],
  goal: "#b97d00",
  path: colors.sides[1],
  pointed: colors.ink,
  obstacle: "#9aa4b5",
  chosen: "#2f8f98",
};

/** The largest square that leaves room for axes. It shows values from -extent to extent. */
export function plotIn(width, height, em, extent) {
  const size = Math.max(Math.min(width - 4.8 * em, height - 3.6 * em), 1);
  const [left, top] = [(width - size + 2.3 * em) / 2, (height - size - 2.4 * em) / 2];
  const scale = size / (2 * extent);
  return {
    ...{ left, top, size, scale, em },
    at: ([x, y]) => [left + (x + extent) * scale, top + (extent - y) * scale],
    valueAt: ([x, y]) => [(x - left) / scale - extent, extent - (y - top) / scale],
  };
}

/** Grid lines with their values, and the axes' names. */
export function drawAxes(pen, plot, ticks, names, unit = "") {
  const { left, top, size, em, at } = plot;
  setFont(pen, 0.85 * em);
  Object.assign(pen, { fillStyle: colors.muted, textBaseline: "middle" });
  for (const tick of ticks) {
    const [x, y] = at([tick, tick]);
    stroke(
      pen,
      [
        [x, top],
        [x, top + size],
      ],
      colors.blank,
      1,
    );
    stroke(
      pen,
      [
        [left, y],
        [left + size, y],
      ],
      colors.blank,
      1,
    );
    Object.assign(pen, { textAlign: "center" }).fillText(
      number(tick) + unit,
      x,
      top + size + 0.9 * em,
    );
    Object.assign(pen, { textAlign: "right" }).fillText(number(tick) + unit, left - 0.4 * em, y);
  }
  setFont(pen, 0.95 * em, 600);
  Object.assign(pen, { textAlign: "center" }).fillText(
    names[0],
    left + size / 2,
    top + size + 2.2 * em,
  );
  pen.save();
  pen.translate(left - 2.8 * em, top + size / 2);
  pen.rotate(names[1].length > 1 ? -Math.PI / 2 : 0);
  pen.fillText(names[1], 0, 0);
  pen.restore();
}

/** Calls `draw` with the pen kept within the square. */
export function within(pen, { left, top, size }, draw) {
  pen.save();
  pen.beginPath();
  pen.rect(left, top, size, size);
  pen.clip();
  draw();
  pen.restore();
  Object.assign(pen, { strokeStyle: colors.line, lineWidth: 1 }).strokeRect(left, top, size, size);
}

export function drawNumber(pen, [x, y], text, em) {
  disc(pen, [x, y], 0.62 * em, "#ffffffd9");
  setFont(pen, 0.85 * em, 700);
  Object.assign(pen, { fillStyle: colors.ink, textAlign: "center", textBaseline: "middle" });
  pen.fillText(text, x, y + 0.04 * em);
}

export function drawRing(pen, [x, y], radius, color, width) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { strokeStyle: color, lineWidth: width }).stroke();
}

function drawCross(pen, [x, y], size, color, width) {
  for (const tilt of [size, -size])
    stroke(
      pen,
      [
        [x - size, y - tilt],
        [x + size, y + tilt],
      ],
      color,
      width,
    );
}

function drawStar(pen, [x, y], radius, rim) {
  const corners = Array.from({ length: 10 }, (_, i) => {
    const [distance, angle] = [i % 2 ? 0.48 * radius : radius, (i * Math.PI) / 5];
    return [x + distance * Math.sin(angle), y - distance * Math.cos(angle)];
  });
  pen.beginPath();
  trace(pen, corners);
  pen.closePath();
  Object.assign(pen, { fillStyle: colors.goal }).fill();
  Object.assign(pen, { strokeStyle: colors.ink, lineWidth: rim }).stroke();
}

/** The start is a disc, the goal a star and a pose that is pointed at a ring. A cross means a collision. */
export function drawMark(pen, place, kind, em, { collides = false, isChosen = false } = {}) {
  if (isChosen) drawRing(pen, place, 1.15 * em, tints.chosen, 0.14 * em);
  if (kind === "goal") drawStar(pen, place, 0.85 * em, 0.08 * em);
  else disc(pen, place, (kind === "start" ? 0.6 : 0.48) * em, tints[kind], 0.14 * em);
  if (kind === "pointed") disc(pen, place, 0.25 * em, "white");
  if (!collides) return;
  drawCross(pen, place, 0.6 * em, "white", 0.42 * em);
  drawCross(pen, place, 0.6 * em, colors.mistake, 0.2 * em);
}
