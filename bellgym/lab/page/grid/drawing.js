// Drawing a map with one side's values and arrows on it.

import { number } from "../format.js";
import { colors, ramp } from "../palette.js";
import { arrowhead, disc, setFont, stroke } from "../surface.js";
import { TILE_COLORS, TILE_MARKS } from "./tiles.js";

const ROOM_FOR_NUMBERS = 33; // the side of a cell, in pixels

/** Where a map lies in a picture of this size. */
export function gridIn(width, height, rows, columns) {
  const fit = Math.min((width - 4) / columns, (height - 4) / rows);
  const size = Math.max(1, Math.floor(fit * devicePixelRatio)) / devicePixelRatio;
  const [left, top] = [
    Math.round((width - size * columns) / 2),
    Math.round((height - size * rows) / 2),
  ];
  const point = ([row, column]) => [left + (column + 0.5) * size, top + (row + 0.5) * size];
  return {
    size,
    point,
    middle: (state) => point([Math.floor(state / columns), state % columns]),
    cellAt(x, y) {
      const [row, column] = [Math.floor((y - top) / size), Math.floor((x - left) / size)];
      return row >= 0 && row < rows && column >= 0 && column < columns ? [row, column] : null;
    },
  };
}

/** Each of the `levels` takes an equal share of the ramp, so that small values differ too. */
function colorOf(value, levels) {
  const above = value === null ? 0 : levels.findIndex((level) => level >= value);
  if (above <= 0) return ramp(above ? 1 : 0);
  const within = (value - levels[above - 1]) / (levels[above] - levels[above - 1]);
  return ramp((above - 1 + within) / (levels.length - 1));
}

function outline(pen, grid, states, color, width, dash = []) {
  const side = grid.size - width - (grid.size > 14 ? 1 : 0);
  pen.beginPath();
  for (const [x, y] of states.map(grid.middle)) pen.rect(x - side / 2, y - side / 2, side, side);
  pen.setLineDash(dash);
  Object.assign(pen, { strokeStyle: color, lineWidth: width }).stroke();
  pen.setLineDash([]);
}

function drawArrows(pen, grid, states, side, moves, color) {
  const { size } = grid;
  pen.beginPath();
  for (const state of states) {
    const [[x, y], bits] = [grid.middle(state), side.arrows[state]];
    const isAlone = size < ROOM_FOR_NUMBERS && !(bits & (bits - 1));
    const [reach, length, halfWidth] = isAlone
      ? [0.28, 0.5, 0.22]
      : size < ROOM_FOR_NUMBERS
        ? [0.42, 0.28, 0.17]
        : [0.45, 0.15, 0.13];
    moves.forEach(([down, right], action) => {
      if (!(bits & (1 << action))) return;
      const far = reach * size * (down && right ? 0.85 : 1);
      arrowhead(
        pen,
        [x + right * far, y + down * far],
        [right, down],
        length * size,
        halfWidth * size,
      );
    });
  }
  Object.assign(pen, { fillStyle: color }).fill();
}

/** A cross in the corner, or a frame where there is no room for one. */
function markMistakes(pen, grid, states) {
  const { size } = grid;
  if (size < 20) return outline(pen, grid, states, colors.mistake, 1);
  const [radius, shift] = [0.06 * size + 3, 0.44 * size - 3];
  for (const [middleX, middleY] of states.map(grid.middle)) {
    const [x, y, arm] = [middleX + shift - 1, middleY + shift - 1, 0.38 * radius];
    disc(pen, [x, y], radius, colors.mistake);
    for (const tilt of [-arm, arm])
      stroke(
        pen,
        [
          [x - arm, y - tilt],
          [x + arm, y + tilt],
        ],
        "white",
        radius / 4,
      );
  }
}

function drawNumbers(pen, grid, states, values) {
  setFont(pen, Math.min(0.12 * grid.size + 6.5, 0.28 * grid.size), 500);
  Object.assign(pen, { fillStyle: colors.ink, textAlign: "center", textBaseline: "middle" });
  for (const state of states) {
    const [value, [x, y]] = [values[state], grid.middle(state)];
    const rounded = value && Math.abs(value) < 1 ? Number(value.toFixed(2)) : value;
    pen.fillText(number(rounded, Math.abs(value) < 10 ? 2 : 3), x, y + 1, 0.58 * grid.size);
  }
}

/** The way to where the shaping leads astray, and then the loop or the detour itself. */
function drawAudit(pen, grid, { path, loop, detour }) {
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

/**
 * `letters` has one for each state. `side` has `values`, `arrows` and a `route`. A contestant also
 * has a `color`, `mistakes`, the state that it is `at`, an `explanation` and an `audit`.
 */
export function drawBoard(pen, grid, scene, letters, side, cursor) {
  const { size } = grid;
  const gap = size > 14 ? 1 : 0;
  const [known, blank] = [[], new Set(side.blank)];
  letters.forEach((letter, state) => {
    const [x, y] = grid.middle(state);
    const isKnown = !TILE_COLORS[letter] && !blank.has(state);
    if (isKnown) known.push(state);
    pen.fillStyle =
      TILE_COLORS[letter] ?? (isKnown ? colorOf(side.values[state], scene.levels) : colors.blank);
    pen.fillRect(x - size / 2 + gap / 2, y - size / 2 + gap / 2, size - gap, size - gap);
  });
  stroke(pen, side.route.map(grid.middle), "#ffffffb8", Math.max(3, 0.42 * size));
  for (const line of scene.wind)
    stroke(pen, line.map(grid.point), colors.wind, Math.max(1, size / 26));

  const wrong = new Set(side.mistakes);
  const mistakes = known.filter((state) => wrong.has(state));
  drawArrows(
    pen,
    grid,
    known.filter((state) => !wrong.has(state)),
    side,
    scene.moves,
    colors.ink,
  );
  drawArrows(pen, grid, mistakes, side, scene.moves, colors.mistake);
  markMistakes(pen, grid, mistakes);
  if (size >= ROOM_FOR_NUMBERS) drawNumbers(pen, grid, known, side.values);
  for (const line of scene.portals)
    stroke(pen, line.map(grid.point), colors.loop, Math.max(1, size / 30));
  letters.forEach((letter, state) => TILE_MARKS[letter]?.(pen, grid.middle(state), size));

  if (side.audit && !side.audit.preserves_optimum) drawAudit(pen, grid, side.audit);
  if (side.explanation) {
    const { state, changed } = side.explanation;
    if (state !== null) outline(pen, grid, [state], side.color, Math.max(2, 0.07 * size));
    for (const [x, y] of changed.map(grid.middle)) {
      disc(pen, [x + 0.32 * size, y - 0.32 * size], Math.max(1.5, 0.07 * size), side.color);
    }
  }
  if (side.at != null)
    disc(
      pen,
      grid.middle(side.at),
      Math.max(5, 0.27 * size),
      side.color,
      Math.max(1.5, 0.05 * size),
    );
  if (cursor !== null) outline(pen, grid, [cursor], colors.ink, 2, [4, 4]);
}
