// Drawing a map with one side's values and arrows on it.

import { number } from "../format.js";
import { colors, ramp } from "../palette.js";
import { disc, setFont, stroke } from "../surface.js";
import { drawArrows, ROOM_FOR_NUMBERS } from "./arrows.js";
import { drawAudit } from "./audit.js";
import { outline } from "./geometry.js";
import { TILE_COLORS, TILE_MARKS } from "./tiles.js";

const SHADES = Array.from({ length: 129 }, (_, i) => ramp(i / 128));

/** Each of the `levels` takes an equal share of the ramp, so that small values differ too. */
function colorOf(value, levels) {
  const above = value === null ? 0 : levels.findIndex((level) => level >= value);
  if (above <= 0) return SHADES.at(above);
  const within = (value - levels[above - 1]) / (levels[above] - levels[above - 1]);
  return SHADES[Math.round((128 * (above - 1 + within)) / (levels.length - 1))];
}

function fillCell(pen, { size, middle }, state, color) {
  const [[x, y], side] = [middle(state), size > 14 ? size - 1 : size];
  pen.fillStyle = color;
  pen.fillRect(x - size / 2, y - size / 2, side, side);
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

/** The agent, and the cells that its last update has changed. */
function drawAgent(pen, grid, { at, explanation, color }) {
  const { size, middle } = grid;
  if (explanation?.state != null)
    outline(pen, grid, [explanation.state], color, size < 40 ? 2 : 3.5);
  for (const [x, y] of explanation?.changed.map(middle) ?? []) {
    disc(pen, [x + 0.32 * size, y - 0.32 * size], Math.max(1.5, 0.07 * size), color);
  }
  if (at != null) disc(pen, middle(at), Math.max(5, 0.27 * size), color, Math.max(1.5, size / 20));
}

/**
 * `side` has `values`, `arrows` and a `route`. A contestant also has a `color`, its `mistakes`, the
 * states that are still `blank`, the one that it is `at`, an `explanation` and an `audit`.
 */
export function drawBoard(pen, grid, scene, side) {
  const { size, middle, point } = grid;
  const [letters, known, blank] = [[...scene.rows.join("")], [], new Set(side.blank)];
  letters.forEach((letter, state) => {
    const isKnown = !TILE_COLORS[letter] && !blank.has(state);
    const color = isKnown ? colorOf(side.values[state], scene.levels) : TILE_COLORS[letter];
    fillCell(pen, grid, state, color ?? colors.blank);
    if (isKnown || side.arrows[state]) known.push(state);
  });
  stroke(pen, side.route.map(middle), "#ffffffb8", Math.max(4, 0.42 * size));
  for (const line of scene.wind) stroke(pen, line.map(point), colors.wind, 0.5 + size / 30);
  drawArrows(pen, grid, known, side, scene.moves);
  if (size >= ROOM_FOR_NUMBERS) drawNumbers(pen, grid, known, side.values);
  for (const line of scene.portals) stroke(pen, line.map(point), colors.loop, 0.5 + size / 40);
  letters.forEach((letter, state) => TILE_MARKS[letter]?.(pen, middle(state), size));
  if (side.audit && !side.audit.preserves_optimum) drawAudit(pen, grid, side.audit);
  drawAgent(pen, grid, side);
}

/** What follows the pointer at once: the cursor, and paint that Python has yet to answer for. */
export function drawEdits(pen, grid, { wet, cursor }) {
  for (const [state, letter] of wet) {
    fillCell(pen, grid, state, TILE_COLORS[letter] ?? colors.blank);
    TILE_MARKS[letter]?.(pen, grid.middle(state), grid.size);
  }
  if (cursor === null) return;
  outline(pen, grid, [cursor], "white", 2);
  outline(pen, grid, [cursor], colors.ink, 2, [4, 6]);
}
