// How each kind of cell looks.

import { colors } from "../palette.js";
import { disc, setFont, stroke, trace } from "../surface.js";

function star(pen, [x, y], radius) {
  const corners = Array.from({ length: 10 }, (_, i) => {
    const [angle, reach] = [(i * Math.PI) / 5, radius * (i % 2 ? 0.45 : 1)];
    return [x + reach * Math.sin(angle), y + 0.06 * radius - reach * Math.cos(angle)];
  });
  pen.beginPath();
  trace(pen, corners);
  Object.assign(pen, { fillStyle: colors.ink }).fill();
}

export const TILE_NAMES = { "#": "Wall", H: "Hole", C: "Cliff", S: "Start", G: "Goal" };
export const TILE_COLORS = { "#": colors.wall, G: colors.goal, H: "#d5d9e2", C: "#d5d9e2" };

/** What is drawn on a cell of this letter, around its middle. */
export const TILE_MARKS = {
  G: (pen, middle, size) => star(pen, middle, 0.34 * size),
  H: (pen, middle, size) => disc(pen, middle, 0.32 * size, colors.ink),
  C(pen, [x, y], size) {
    for (const drop of [-0.14, 0.14]) {
      const teeth = [-2, -1, 0, 1, 2].map((i) => [
        x + 0.16 * i * size,
        y + (drop + (i % 2 ? -0.08 : 0.08)) * size,
      ]);
      stroke(pen, teeth, colors.wall, Math.max(1, 0.06 * size));
    }
  },
  S(pen, [x, y], size) {
    const radius = size > 22 ? Math.max(6, 0.15 * size) : Math.max(6, 0.42 * size);
    const shift = size > 22 ? size / 2 - radius - 1 : 0; // In a corner, it leaves room for numbers.
    disc(pen, [x - shift, y - shift], radius, colors.ink);
    setFont(pen, 1.4 * radius, 700);
    Object.assign(pen, { fillStyle: "white", textAlign: "center", textBaseline: "middle" });
    pen.fillText("S", x - shift, y - shift + 0.08 * radius);
  },
};
