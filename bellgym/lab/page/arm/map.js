// The configuration space: each point is a pose, and each obstacle blocks a region.

import { disc, stroke } from "../surface.js";
import { drawAxes, drawMark, drawNumber, tints, within } from "./marks.js";

/** All the regions as one picture, with the marked one on top. Each region has a bit a pixel. */
function regionsPicture({ obstacles, pixels: side }, marked) {
  const image = new ImageData(side, side);
  const words = new Uint32Array(image.data.buffer);
  const paint = ({ bits }, color) => {
    const channels = color.match(/\w\w/g).map((digits) => parseInt(digits, 16));
    const [[word], bytes] = [new Uint32Array(Uint8Array.of(...channels, 255).buffer), atob(bits)];
    for (let i = 0; i < bytes.length; i++)
      for (let rest = bytes.charCodeAt(i), bit = 7; rest; rest >>= 1, bit--)
        if (rest & 1) words[8 * i + bit] = word;
  };
  for (const one of obstacles) paint(one, tints.obstacle);
  if (obstacles[marked]) paint(obstacles[marked], tints.chosen);
  const canvas = new OffscreenCanvas(side, side);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function drawLimits(pen, plot, limits) {
  const { left, top, size, em, at } = plot;
  const [a, b] = limits.map((limit) => limit ?? 180);
  pen.save();
  pen.beginPath();
  pen.rect(left, top, size, size);
  pen.rect(...at([-a, b]), 2 * a * plot.scale, 2 * b * plot.scale);
  pen.clip("evenodd");
  Object.assign(pen, { fillStyle: "#f1f2f5d0" }).fillRect(left, top, size, size);
  for (let x = 0; x < 2 * size; x += 0.7 * em)
    stroke(
      pen,
      [
        [left + x, top],
        [left, top + x],
      ],
      tints.obstacle,
      1,
    );
  pen.restore();
}

function drawLattice(pen, { at, em }, step) {
  const count = Math.floor(180 / step + 1e-9);
  for (let i = -count; i <= count; i++)
    for (let j = -count; j <= count; j++)
      disc(pen, at([i * step, j * step]), 0.09 * em, tints.obstacle);
}

/** A joint that turns freely leaves by one edge and comes back by the other. */
function drawPath(pen, { at, em }, { poses, waypoints }) {
  const pieces = [[]];
  poses.forEach((pose, i) => {
    if (i && pose.some((angle, j) => Math.abs(angle - poses[i - 1][j]) > 180)) pieces.push([]);
    pieces.at(-1).push(at(pose));
  });
  for (const piece of pieces) stroke(pen, piece, tints.path, 0.2 * em);
  for (const pose of waypoints) disc(pen, at(pose), 0.2 * em, tints.path);
}

/** Returns a function like `drawWorkspace`. It keeps the regions' picture while that lasts. */
export function mapPainter() {
  let kept = {};
  return (pen, plot, { scene, chosen, hovered, pointed, moment }) => {
    const { left, top, size, at, em } = plot;
    const marked = hovered ?? chosen;
    if (kept.scene !== scene || kept.marked !== marked)
      kept = { scene, marked, picture: regionsPicture(scene, marked) };
    drawAxes(
      pen,
      plot,
      [-180, -90, 0, 90, 180],
      ["joint 0, the shoulder", "joint 1, the elbow"],
      "°",
    );
    within(pen, plot, () => {
      if (scene.lattice_step) drawLattice(pen, plot, scene.lattice_step);
      pen.drawImage(kept.picture, left, top, size, size);
      drawLimits(pen, plot, scene.limits);
      scene.obstacles.forEach(({ label }, i) => label && drawNumber(pen, at(label), i, em));
      if (scene.path?.poses) drawPath(pen, plot, scene.path);
    });
    for (const end of ["goal", "start"]) {
      const { pose, contact } = scene[end];
      drawMark(pen, at(pose), end, em, { collides: contact, isChosen: chosen === end });
    }
    if (moment) drawMark(pen, at(scene.path.poses[moment]), "path", em);
    for (const { pose, contact } of pointed)
      drawMark(pen, at(pose), "pointed", em, { collides: contact });
  };
}

/** The end whose mark lies under a point, if there is one. */
export function endAt({ at, em }, { scene }, [x, y]) {
  const distance = (end) => Math.hypot(at(scene[end].pose)[0] - x, at(scene[end].pose)[1] - y);
  const nearest = distance("start") <= distance("goal") ? "start" : "goal";
  return distance(nearest) < 1.1 * em ? nearest : null;
}
