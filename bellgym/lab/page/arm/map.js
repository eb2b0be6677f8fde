// The configuration space: each point is a pose, and each obstacle blocks a region.

import { disc, stroke } from "../surface.js";
import { drawAxes, drawMark, drawNumber, tints, within } from "./marks.js";

/** A region's bits as a picture in one colour. */
function stencil(bits, side, color) {
  const [bytes, image] = [atob(bits), new ImageData(side, side)];
  for (let i = 0; i < side * side; i++)
    if ((bytes.charCodeAt(i >> 3) << (i & 7)) & 128) image.data[4 * i + 3] = 255;
  const pen = new OffscreenCanvas(side, side).getContext("2d");
  pen.putImageData(image, 0, 0);
  Object.assign(pen, { globalCompositeOperation: "source-in", fillStyle: color });
  pen.fillRect(0, 0, side, side);
  return pen.canvas;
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

/** Returns a function like `drawWorkspace`. It keeps the regions' pictures while they last. */
export function mapPainter() {
  let stencils = [];
  return (pen, plot, { scene, chosen, hovered, pointed, moment }) => {
    const { left, top, size, at, em } = plot;
    const marked = hovered ?? chosen;
    stencils = scene.obstacles.map(({ bits }, i) => {
      const [old, color] = [stencils[i], i === marked ? tints.chosen : tints.obstacle];
      const isSame = old?.bits === bits && old.color === color;
      return isSame ? old : { bits, color, picture: stencil(bits, scene.pixels, color) };
    });
    drawAxes(
      pen,
      plot,
      [-180, -90, 0, 90, 180],
      ["joint 0, the shoulder", "joint 1, the elbow"],
      "°",
    );
    within(pen, plot, () => {
      if (scene.lattice_step) drawLattice(pen, plot, scene.lattice_step);
      pen.imageSmoothingQuality = "high";
      for (const { picture } of [...stencils, stencils[marked]].filter(Boolean))
        pen.drawImage(picture, left, top, size, size);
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
