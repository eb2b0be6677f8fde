// The cascade's nested grids, seen at any magnification. The target is always in the middle.

import { number } from "../format.js";
import { colors, ramp } from "../palette.js";
import { arrowhead, disc, setFont, stroke } from "../surface.js";

const SMALLEST_CELL = 9; // in pixels, for an arrow

function drawStage(pen, { radii, cells }, moves, stage, toPixels, scale) {
  const [radius, cell] = [radii[stage], (2 * radii[stage]) / cells];
  const [left, top] = toPixels([-radius, radius]);
  pen.fillStyle = ramp((0.85 * stage) / Math.max(radii.length - 2, 1));
  pen.fillRect(left, top, 2 * radius * scale, 2 * radius * scale);
  for (let i = 0; i <= cells; i++) {
    const edge = -radius + i * cell;
    stroke(
      pen,
      [
        [edge, -radius],
        [edge, radius],
      ].map(toPixels),
      "#1c253633",
      1,
    );
    stroke(
      pen,
      [
        [-radius, edge],
        [radius, edge],
      ].map(toPixels),
      "#1c253633",
      1,
    );
  }
  if (cell * scale < SMALLEST_CELL) return;
  moves[stage].forEach(([dx, dy], index) => {
    const length = Math.hypot(dx, dy);
    if (!length || index === (cells * cells - 1) / 2) return;
    const middle = [Math.floor(index / cells), index % cells].map((i) => (i + 0.5) * cell - radius);
    const along = (share) =>
      toPixels([dx, dy].map((d, k) => middle[k] + (d / length) * share * cell));
    const size = cell * scale;
    stroke(pen, [along(-0.2), along(0.08)], colors.ink, Math.max(1.2, 0.03 * size));
    pen.beginPath();
    arrowhead(pen, along(0.22), [dx, -dy], Math.max(4, 0.14 * size), Math.max(2.5, 0.075 * size));
    Object.assign(pen, { fillStyle: colors.ink }).fill();
  });
}

/** Draws the stages from `first` to `last`, in a square that reaches `reach` from the target. */
export function drawGrids(pen, square, scene, frame, { reach, first, last, lineWidth }) {
  const { left, top, side } = square;
  const scale = side / 2 / reach;
  const toPixels = ([x, y]) => [left + side / 2 + x * scale, top + side / 2 - y * scale];
  pen.save();
  pen.beginPath();
  pen.roundRect(left, top, side, side, side / 60);
  pen.clip();
  for (let stage = first; stage <= last; stage++) {
    if (scene.radii[stage] * scale > 1) drawStage(pen, scene, frame.moves, stage, toPixels, scale);
  }
  const target = Math.min(Math.max(scene.tolerance * scale, lineWidth), side);
  disc(pen, toPixels([0, 0]), target, target < 8 * lineWidth ? colors.goal : "#fff6d880");
  Object.assign(pen, { strokeStyle: colors.goal, lineWidth: 1.5 * lineWidth }).stroke();

  const path = frame.trail.map(toPixels);
  stroke(pen, path, colors.sides[1], lineWidth);
  for (const point of path) disc(pen, point, 1.5 * lineWidth, colors.sides[1]);
  if (path.length) disc(pen, path.at(-1), 3.5 * lineWidth, colors.sides[1], lineWidth);
  pen.restore();
}

/** A bar whose length is a power of ten, in the square's lower left corner. */
export function drawScale(pen, { left, top, side }, reach, em) {
  const length = 10 ** Math.floor(Math.log10(0.7 * reach));
  const [x, y, pixels] = [left + em, top + side - em, (length * side) / 2 / reach];
  const bar = [
    [x, y - 0.3 * em],
    [x, y],
    [x + pixels, y],
    [x + pixels, y - 0.3 * em],
  ];
  stroke(pen, bar, colors.ink, 0.12 * em);
  setFont(pen, em, 600);
  Object.assign(pen, { fillStyle: colors.ink, textAlign: "left", textBaseline: "bottom" });
  pen.fillText(number(length), x, y - 0.5 * em);
}

export function squareIn(width, height) {
  const side = Math.min(width, height);
  return { left: (width - side) / 2, top: (height - side) / 2, side };
}
