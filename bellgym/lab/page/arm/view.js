// The Arm view: the workspace beside the configuration space, with a path in both.

import { button, card, element, segments } from "../dom.js";
import { count, number } from "../format.js";
import { surface } from "../surface.js";
import { handle } from "./handling.js";
import { mapPainter } from "./map.js";
import { drawMark, plotIn } from "./marks.js";
import { playback } from "./playback.js";
import { drawWorkspace } from "./workspace.js";

const GROWTH = 1.1;
const MOVABLE = { start: "Start", goal: "Goal", obstacle: "Obstacle", pointer: "Pointer" };

const angles = (pose) => `(${pose.map((angle) => `${number(angle, 4)}°`).join(", ")})`;

function markOf(kind) {
  const draw = (pen, width, height, em) => drawMark(pen, [width / 2, height / 2], kind, 0.75 * em);
  return surface("", draw).element;
}

/** The badge's kind and text, and a sentence on the path. */
function outcomeOf({ start, goal, path }) {
  const [name, { contact }] = start.contact ? ["start", start] : ["goal", goal];
  if (contact) return ["wrong", "✗ in collision", `The ${name} is in collision: ${contact}.`];
  if (path?.failure) return ["wrong", "✗ no path", path.failure];
  if (!path)
    return [
      "",
      "not planned",
      "Each point is a pose. In the numbered regions, the arm hits that obstacle.",
    ];
  const sentence = `The path has ${count(path.waypoints.length, "waypoint")}, and is planned anew after each change.`;
  return ["right", `✓ path of ${number(path.length)}°`, sentence];
}

function wordsOn(pointed) {
  if (!pointed.length)
    return "Drag an obstacle, an elbow or a tool. Point anywhere in either picture.";
  return pointed.map(({ pose, contact }) => `${angles(pose)}: ${contact ?? "free"}.`).join(" ");
}

export function create(lab) {
  // `chosen` is what the keys move: "start", "goal", "pointer", or an obstacle's number.
  const state = { scene: null, chosen: "start", hovered: null, pointed: [], moment: 0 };
  const hasObstacle = () => typeof state.chosen === "number";

  function picture(label, extentOf, draw) {
    const made = surface(label, (pen, width, height, em) => {
      if (!state.scene) return;
      made.plot = plotIn(width, height, em, extentOf(state.scene));
      draw(pen, made.plot, state);
    });
    return made;
  }

  const workspace = picture("The arm among its obstacles", (scene) => scene.extent, drawWorkspace);
  const map = picture("The map of the arm's poses", () => 180, mapPainter());

  function update(changes) {
    Object.assign(state, changes);
    const kind = hasObstacle() ? "obstacle" : state.chosen;
    movable.element.querySelectorAll("input")[Object.keys(MOVABLE).indexOf(kind)].checked = true;
    remove.disabled = !hasObstacle();
    for (const one of [workspace, map]) one.redraw();
  }

  function choose(kind) {
    if (kind !== "obstacle") return update({ chosen: kind });
    const total = state.scene?.obstacles.length;
    update(total ? { chosen: hasObstacle() ? (state.chosen + 1) % total : 0, hovered: null } : {});
  }

  async function add(kind) {
    const { result } = await lab.send("add_obstacle", { kind });
    if (result !== undefined) update({ chosen: result });
  }

  function edit(action, given) {
    if (hasObstacle()) lab.send(action, { number: state.chosen, ...given });
  }

  const setPlanning = (isOn) => lab.send("set_planning", { is_on: isOn });
  const togglePlanning = () => setPlanning(!state.scene?.is_planning);
  const prepare = () => state.scene?.is_planning || setPlanning(true);
  const plan = button("Plan", togglePlanning, { class: "primary plan" });
  lab.shortcut("p", "Plan a path, or hide it", togglePlanning);
  const player = playback(lab, prepare, (moment) => update({ moment }));
  const options = Object.entries(MOVABLE).map(([value, label]) => ({
    value,
    label,
    picture: value !== "obstacle" && markOf(value === "pointer" ? "pointed" : value),
    title: "What the arrow keys move",
  }));
  const movable = segments("What the arrow keys move", options, choose);
  const remove = button("Remove", () => edit("remove_obstacle"), { symbol: "remove" });
  const adders = [
    button("Circle", () => add("circle"), { symbol: "add", "aria-label": "Add a circle" }),
    button("Box", () => add("box"), { symbol: "add", "aria-label": "Add a box" }),
  ];
  const [pointing, verdict] = [0, 1].map(() =>
    element("p", { class: "hint", "aria-live": "polite" }),
  );
  const badge = element("span");
  const stage = element(
    "div",
    { class: "arm-stage" },
    card("Workspace", [workspace.element, pointing], { aside: element("div", {}, adders, remove) }),
    card("Configuration space", [map.element, verdict], { aside: badge }),
  );

  function showScene(scene) {
    const [kind, text, sentence] = outcomeOf(scene);
    Object.assign(badge, { className: `badge ${kind}`, textContent: text });
    verdict.textContent = sentence;
    plan.firstChild.textContent = scene.is_planning ? "Hide path" : "Plan";
    player.reset(scene.path?.poses?.length ?? 0);
    const isRenumbered = scene.obstacles.length < state.scene?.obstacles.length;
    if (isRenumbered) update({ chosen: hasObstacle() ? "start" : state.chosen, hovered: null });
    update({ scene, moment: 0 });
  }

  function show({ pointed }, scene, isNewScene) {
    if (isNewScene) showScene(scene);
    pointing.textContent = wordsOn(pointed);
    update({ pointed });
  }

  /** A key that chooses something also readies a picture for the arrow keys. */
  function keyFor(key, meaning, kind) {
    lab.shortcut(key, meaning, () => {
      choose(kind);
      if (!map.canvas.matches(":focus")) workspace.canvas.focus();
    });
  }

  handle(lab, { workspace, map }, state, update);
  keyFor("s", "Choose the start", "start");
  keyFor("g", "Choose the goal", "goal");
  keyFor("o", "Choose the next obstacle", "obstacle");
  keyFor("l", "Look around with the pointer", "pointer");
  lab.shortcut("Arrows", "In a picture: move what is chosen. With Shift, the steps are small.");
  lab.shortcut("c", "Add a circle", () => add("circle"));
  lab.shortcut("b", "Add a box", () => add("box"));
  for (const [key, verb, radius] of [
    ["+", "Grow", GROWTH],
    ["-", "Shrink", 1 / GROWTH],
  ])
    lab.shortcut(key, `${verb} the chosen obstacle`, () =>
      edit("resize_obstacle", { radius, is_relative: true }),
    );
  lab.shortcut("delete", "Remove the chosen obstacle", () => edit("remove_obstacle"));
  const tools = [element("div", { class: "player" }, plan, player.controls), movable.element];
  return { element: stage, tools, show };
}
