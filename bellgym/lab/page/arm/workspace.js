// The workspace: the arm among its obstacles, and what lies under a point of it.

import { colors } from "../palette.js";
import { disc, stroke, trace } from "../surface.js";
import { drawAxes, drawMark, drawNumber, drawRing, tints, within } from "./marks.js";

const GHOSTS = 9; // poses that are drawn along a path

function outline({ at, scale }, { vertices, center, radius }) {
  const path = new Path2D();
  if (vertices) trace(path, vertices.map(at));
  else path.arc(...at(center), radius * scale, 0, 2 * Math.PI);
  path.closePath();
  return path;
}

/** Where an obstacle is pulled to resize it. */
function gripOf({ at }, { vertices, center: [x, y], radius }) {
  const reach = ([a, b]) => Math.hypot(a - x, b - y) + 0.01 * (a + b);
  const corner = vertices?.reduce((best, other) => (reach(other) > reach(best) ? other : best));
  return at(corner ?? [x + radius * Math.SQRT1_2, y + radius * Math.SQRT1_2]);
}

function drawArm(pen, { at, scale, em }, radius, points, color, isHollow = false) {
  const [joints, width] = [points.map(at), Math.max(2 * radius * scale, 0.36 * em)];
  stroke(pen, joints, color, width);
  if (isHollow) stroke(pen, joints, "white", width - 0.24 * em);
  disc(pen, joints[1], width / 2 + 0.15 * em, color);
  disc(pen, joints[1], Math.max(width / 5, 0.15 * em), "white");
}

function drawPath(pen, plot, { points }) {
  pen.globalAlpha = 0.16;
  for (let i = 1; i <= GHOSTS; i++) {
    const ghost = points[Math.floor((i * points.length) / (GHOSTS + 1))];
    stroke(pen, ghost.map(plot.at), tints.path, 0.16 * plot.em);
  }
  pen.globalAlpha = 1;
  stroke(
    pen,
    points.map((joints) => plot.at(joints[2])),
    tints.path,
    0.16 * plot.em,
  );
}

/** `state` holds the `scene`, what is `chosen`, `hovered` and `pointed` at, and the `moment` on the path. */
export function drawWorkspace(pen, plot, { scene, chosen, hovered, pointed, moment }) {
  const { at, em, scale } = plot;
  const step = [0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20].find((x) => scene.extent / x < 4);
  const ticks = [-3, -2, -1, 0, 1, 2, 3]
    .map((i) => i * step)
    .filter((x) => Math.abs(x) < scene.extent);
  drawAxes(pen, plot, ticks, ["x", "y"]);
  within(pen, plot, () => {
    drawRing(pen, at([0, 0]), scene.reach * scale, colors.line, 1);
    scene.obstacles.forEach((obstacle, i) => {
      pen.fillStyle = i === (hovered ?? chosen) ? tints.chosen : tints.obstacle;
      pen.fill(outline(plot, obstacle));
    });
    if (scene.path?.points) drawPath(pen, plot, scene.path);
    drawArm(pen, plot, scene.radius, scene.goal.points, tints.goal, true);
    drawArm(pen, plot, scene.radius, scene.start.points, tints.start);
    for (const { points, contact } of pointed)
      stroke(pen, points.map(at), contact ? colors.mistake : tints.pointed, 0.2 * em, [
        0.3 * em,
        0.45 * em,
      ]);
    if (moment) drawArm(pen, plot, scene.radius, scene.path.points[moment], tints.path);
    disc(
      pen,
      at([0, 0]),
      Math.max(scene.radius * scale, 0.3 * em) + 0.3 * em,
      colors.ink,
      0.14 * em,
    );
    scene.obstacles.forEach(({ center }, i) => drawNumber(pen, at(center), i, em));
  });
  for (const end of ["goal", "start"]) {
    const { points, contact } = scene[end];
    drawMark(pen, at(points[2]), end, em, { collides: contact, isChosen: chosen === end });
  }
  for (const { points } of pointed) drawMark(pen, at(points[2]), "pointed", em);
  if (!scene.obstacles[chosen]) return;
  const [x, y] = gripOf(plot, scene.obstacles[chosen]);
  const grip = [x - 0.3 * em, y - 0.3 * em, 0.6 * em, 0.6 * em];
  Object.assign(pen, { fillStyle: "white" }).fillRect(...grip);
  Object.assign(pen, { strokeStyle: colors.ink, lineWidth: 0.12 * em }).strokeRect(...grip);
}

/** An `end` with one of its links, or an `obstacle` and whether it is held by its grip. */
export function thingAt(pen, plot, { scene, chosen }, pixel) {
  const isNear = ([x, y], ems) => Math.hypot(x - pixel[0], y - pixel[1]) < ems * plot.em;
  if (scene.obstacles[chosen] && isNear(gripOf(plot, scene.obstacles[chosen]), 0.7))
    return { obstacle: chosen, isGrip: true };
  const ends = chosen === "goal" ? ["goal", "start"] : ["start", "goal"];
  for (const link of [1, 0]) {
    const end = ends.find((name) => isNear(plot.at(scene[name].points[link + 1]), 1.1));
    if (end) return { end, link };
  }
  pen.save();
  pen.resetTransform();
  const obstacle = scene.obstacles.findLastIndex(
    (one) => isNear(plot.at(one.center), 0.8) || pen.isPointInPath(outline(plot, one), ...pixel),
  );
  pen.restore();
  return obstacle < 0 ? null : { obstacle };
}
