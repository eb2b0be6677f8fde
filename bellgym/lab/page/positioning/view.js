// The Positioning view: a camera that zooms in with the tool, each stage's grid, and two curves.

import { chart } from "../chart.js";
import { button, card, element } from "../dom.js";
import { count, number } from "../format.js";
import { colors } from "../palette.js";
import { player } from "../player.js";
import { surface } from "../surface.js";
import { drawGrids, drawScale, squareIn } from "./drawing.js";

const GLIDE_MS = 160;
const MARGIN = 1.25;
const MOST_STEPS_TO_FOLLOW = 1; // in one tick. Any more would make the picture flicker.

export function create(lab) {
  let [scene, frame, thumbnails] = [null, null, []];
  let [held, followed] = [null, 0]; // the stage that the user has chosen, and the tool's
  let [zoom, zoomedAt] = [0, 0]; // in stages
  const wanted = () => held ?? followed;

  const camera = surface("The tool, the target and the stages' grids", (pen, width, height, em) => {
    if (!scene) return;
    const elapsed = Math.min(performance.now() - zoomedAt, 50);
    const jumps =
      matchMedia("(prefers-reduced-motion)").matches || Math.abs(wanted() - zoom) < 0.004;
    zoom = jumps ? wanted() : zoom + (wanted() - zoom) * (1 - Math.exp(-elapsed / GLIDE_MS));
    zoomedAt = performance.now();
    const [square, reach] = [
      squareIn(width, height),
      (MARGIN * scene.radii[0]) / scene.cells ** zoom,
    ];
    const [first, last] = [Math.max(0, Math.floor(zoom) - 1), scene.radii.length - 2];
    drawGrids(pen, square, scene, frame, { reach, first, last, lineWidth: 0.17 * em });
    drawScale(pen, square, reach, em);
    magnification.textContent = `${Math.round(scene.cells ** zoom).toLocaleString("en")}×`;
    if (!jumps) camera.redraw();
  });

  function hold(stage) {
    held = stage === null ? null : Math.min(Math.max(stage, 0), thumbnails.length - 1);
    follow.setAttribute("aria-pressed", held === null);
    thumbnails.forEach(({ node }, i) => node.setAttribute("aria-pressed", i === held));
    camera.redraw();
  }

  function thumbnail(stage) {
    const picture = surface("", (pen, width, height, em) => {
      const view = { reach: scene.radii[stage], first: stage, last: stage, lineWidth: 0.08 * em };
      if (stage < thumbnails.length) drawGrids(pen, squareIn(width, height), scene, frame, view);
    });
    const name = element(
      "span",
      {},
      element("b", {}, `Stage ${stage + 1}`),
      ` ±${number(scene.radii[stage], 2)}`,
    );
    const node = element(
      "button",
      { type: "button", onclick: () => hold(stage) },
      picture.element,
      name,
    );
    return { node, redraw: picture.redraw };
  }

  const follow = button("Follow the tool", () => hold(held === null ? wanted() : null));
  const [magnification, progress] = [
    element("span", { class: "badge" }),
    element("p", { class: "hint" }),
  ];
  const [stages, outcome] = [
    element("div", { class: "stages" }),
    element("span", { class: "hint" }),
  ];
  const distances = chart("The distance at each step", {
    logY: true,
    empty: "Press Play to draw it.",
  });
  const lengths = chart("The steps of each episode", { logX: true });
  const hint = element(
    "span",
    { class: "hint" },
    "Each divides the middle cell of the one before.",
  );
  const stage = element(
    "div",
    { class: "positioning-stage" },
    card("The tool and its target", [camera.element, progress], {
      aside: magnification,
      kind: "camera",
    }),
    card("Stages", stages, { aside: hint, kind: "overview" }),
    card("Distance, by steps", distances.element, { aside: outcome }),
    card("Episode length", lengths.element, {
      aside: element("span", { class: "hint" }, "by episodes"),
    }),
  );

  function showScene() {
    thumbnails = scene.radii.slice(1).map((_, i) => thumbnail(i));
    stages.replaceChildren(...thumbnails.map(({ node }) => node));
    stages.style.setProperty(
      "--columns",
      Math.ceil(thumbnails.length / (thumbnails.length > 10 ? 3 : thumbnails.length > 3 ? 2 : 1)),
    );
    zoom = followed = 0;
    hold(null);
  }

  function show(latestFrame, latestScene, isNewScene) {
    const isSlow = latestFrame.steps - (frame?.steps ?? 0) <= MOST_STEPS_TO_FOLLOW;
    [frame, scene] = [latestFrame, latestScene];
    if (isNewScene) showScene();
    followed = isSlow ? (frame.stage ?? 0) : 0;
    thumbnails.forEach(({ node }, i) =>
      node.classList.toggle("acting", isSlow && i === frame.stage),
    );
    for (const picture of [camera, ...thumbnails]) picture.redraw();

    const points = frame.trail.map(([x, y], i) => [
      frame.first_step + i,
      Math.hypot(x, y) || scene.tolerance,
    ]);
    const limit = points.length ? [0, points.at(-1)[0]].map((step) => [step, scene.tolerance]) : [];
    distances.show([
      { points: limit, color: colors.muted, dashed: true, plain: true },
      { points, color: colors.sides[1] },
    ]);
    lengths.show([{ points: frame.curve, color: colors.sides[0] }]);
    const ending = points.at(-1)?.[1] <= scene.tolerance ? "✓ arrived" : "out of time";
    outcome.textContent = frame.has_ended ? ending : "┄ tolerance";
    progress.textContent = `${count(frame.steps, "step")} · ${count(frame.episodes, "episode")} · Arrows show each cell's best move.`;
  }

  lab.shortcut("+", "Zoom in by one stage", () => hold(wanted() + 1));
  lab.shortcut("-", "Zoom out by one stage", () => hold(wanted() - 1));
  lab.shortcut("f", "Follow the tool", () => hold(null));
  return { element: stage, tools: [player(lab, 10), follow], show };
}
