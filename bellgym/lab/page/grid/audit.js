// Drawing what the audit of a shaping has found.

import { colors } from "../palette.js";
import { arrowhead, stroke } from "../surface.js";
import { outline } from "./geometry.js";

/** The way to where the shaping leads astray, and then the loop or the detour itself. */
export function drawAudit(pen, grid, { path, loop, detour }) {
  const [{ size }, states] = [grid, loop ? [...loop, loop[0]] : detour];
  const width = Math.max(2, 0.07 * size);
  const approach = path.slice(0, path.indexOf(states[0]) + 1).map(grid.middle);
  stroke(pen, approach, `${colors.loop}55`, 1.4 * width, [0, 2.4 * width]);
  outline(pen, grid, states, colors.loop, width);
  states.slice(1).forEach((state, i) => {
    const [[x0, y0], [x1, y1]] = [grid.middle(states[i]), grid.middle(state)];
    const length = Math.hypot(x1 - x0, y1 - y0);
    if (!length) return;
    const [asideX, asideY] = [((y1 - y0) / length) * size, ((x0 - x1) / length) * size];
    const along = (share, aside) => [
      x0 + (x1 - x0) * share + asideX * aside,
      y0 + (y1 - y0) * share + asideY * aside,
    ];
    const [bend, end] = [along(0.5, 0.5), along(0.85, 0.24)];
    pen.beginPath();
    pen.moveTo(...along(0.1, 0.2));
    pen.quadraticCurveTo(...bend, ...end);
    arrowhead(pen, end, [end[0] - bend[0], end[1] - bend[1]], 0.14 * size);
    Object.assign(pen, { strokeStyle: colors.loop, lineWidth: width }).stroke();
  });
}
