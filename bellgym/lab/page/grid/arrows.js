// A cell's best actions. Each combination is drawn once and then stamped, which is far quicker.

import { colors } from "../palette.js";
import { arrowhead, disc, stroke } from "../surface.js";

export const ROOM_FOR_NUMBERS = 33; // the side of a cell, in pixels
// How far an arrow reaches from the middle, its length and half its width, as shares of the cell.
const SHAPES = { rim: [0.45, 0.15, 0.13], alone: [0.26, 0.46, 0.21], tied: [0.44, 0.28, 0.16] };

/** A cross in the corner, or a frame where there is no room for one. */
function markMistake(pen, size) {
  if (size < 20)
    return Object.assign(pen, { strokeStyle: colors.mistake, lineWidth: 2 }).strokeRect(
      -size / 2,
      -size / 2,
      size,
      size,
    );
  const radius = Math.min(0.06 * size + 3, 10);
  const [at, arm] = [size / 2 - radius - 1, 0.38 * radius];
  disc(pen, [at, at], radius, colors.mistake);
  for (const tilt of [-arm, arm]) {
    const ends = [-1, 1].map((end) => [at + end * arm, at + end * tilt]);
    stroke(pen, ends, "white", radius / 4);
  }
}

function newStamp(size, moves, bits, isMistake) {
  const pixels = Math.round(size * devicePixelRatio);
  const pen = new OffscreenCanvas(pixels, pixels).getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, pixels / 2, pixels / 2);
  const shape = size >= ROOM_FOR_NUMBERS ? "rim" : bits & (bits - 1) ? "tied" : "alone";
  const [reach, length, halfWidth] = SHAPES[shape].map((share) => share * size);
  for (const [down, right] of moves.filter((_, action) => bits & (1 << action))) {
    const far = down && right ? 0.85 * reach : reach;
    arrowhead(pen, [right * far, down * far], [right, down], length, halfWidth);
  }
  pen.globalAlpha = size < 12 ? 0.6 : 1; // On a large map they would drown the colours.
  Object.assign(pen, { fillStyle: isMistake ? colors.mistake : colors.ink }).fill();
  if (isMistake) markMistake(pen, size);
  return pen.canvas.transferToImageBitmap();
}

/** The bits of `side.arrows[state]` stand for the `moves`. */
export function drawArrows(pen, { size, middle }, states, side, moves) {
  const [stamps, mistakes] = [new Map(), new Set(side.mistakes)];
  for (const state of states) {
    const [bits, isMistake, [x, y]] = [side.arrows[state], mistakes.has(state), middle(state)];
    const key = isMistake ? -bits : bits;
    if (!stamps.has(key)) stamps.set(key, newStamp(size, moves, bits, isMistake));
    pen.drawImage(stamps.get(key), x - size / 2, y - size / 2, size, size);
  }
}
