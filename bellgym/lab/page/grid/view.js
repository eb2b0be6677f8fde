// The Grid view: a board for each contestant and one for the optimum, above the update and the gap.

import { chart } from "../chart.js";
import { card, element, segments } from "../dom.js";
import { number } from "../format.js";
import { colors } from "../palette.js";
import { player } from "../player.js";
import { surface } from "../surface.js";
import { drawBoard, gridIn } from "./drawing.js";
import { editor } from "./editor.js";
import { auditOf, cellTable, legend, progressOf, sideName, updateOf, verdictOf } from "./panels.js";

/** A policy that jumps off a cliff for ever would flatten the rest of the curve. */
function usualGap(lines) {
  const gaps = lines
    .flatMap(({ points }) => points.map(([, gap]) => gap ?? 0))
    .sort((a, b) => a - b);
  const ends = lines.flatMap(({ points }) =>
    [points[0], points.at(-1)].map((point) => point?.[1] ?? 0),
  );
  return 3 * Math.max(...ends, gaps[Math.floor(0.8 * gaps.length)] ?? 0) || Infinity;
}

export function create(lab) {
  let [scene, sides, explained] = [null, [], 0]; // The last side is the optimum.
  const edits = editor(lab, () => boards.forEach((board) => board.redraw()));

  function newBoard(name, sideOf) {
    let grid;
    const picture = surface(name, (pen, width, height) => {
      if (!sideOf()) return;
      grid = gridIn(width, height, scene.rows.length, scene.rows[0].length);
      drawBoard(pen, grid, scene, edits.letters(), sideOf(), edits.cursor());
    });
    edits.attach(picture.canvas, (x, y) => grid?.cellAt(x, y));
    const [title, progress] = [element("span"), element("span", { class: "progress" })];
    const [verdict, audit] = [
      element("div", { class: "verdict" }),
      element("p", { class: "audit" }),
    ];
    const node = card([title, progress], [picture.element, audit], {
      aside: verdict,
      kind: "board",
    });
    return { node, title, progress, verdict, audit, redraw: picture.redraw };
  }

  const boards = [
    newBoard("The learner's map", () => sides[0]),
    newBoard("The rival's map", () => sides[1]),
    newBoard("The optimal map", () => scene?.optimal),
  ];
  const [maps, key] = [element("div", { class: "maps" }), element("div", { class: "legend" })];
  const [update, whose] = [element("div", { class: "update", tabindex: 0 }), element("div")];
  const gap = chart("The gap to the optimum over time", {
    logX: true,
    ceiling: usualGap,
    empty: "Press Play to draw it.",
  });
  const [cellTitle, cell] = [
    element("span", {}, "Action values"),
    element("div", { class: "cell" }),
  ];
  const units = element("span", { class: "hint" });
  const gapCard = card("Gap to the optimum", gap.element, { aside: units, kind: "gap" });
  const updateCard = card("The update", update, { aside: whose });
  const below = element("div", { class: "below" }, updateCard, gapCard, card(cellTitle, cell));

  /** Side by side or one above the other, whichever makes the cells larger. */
  function arrangeBoards() {
    if (!scene) return;
    const [n, em] = [sides.length + 1, parseFloat(getComputedStyle(maps).fontSize)];
    const cellSize = (columns) =>
      Math.min(
        (maps.clientWidth / columns - 2 * em) / scene.rows[0].length,
        (maps.clientHeight / Math.ceil(n / columns) - 4.5 * em) / scene.rows.length,
      );
    const best = [n, 2, 1].reduce((a, b) => (cellSize(b) > 1.1 * cellSize(a) ? b : a));
    maps.style.setProperty("--columns", best);
    const leavesRoom = n === 3 && best === 2;
    (leavesRoom ? boards[2].node : updateCard).after(gapCard);
  }
  new ResizeObserver(arrangeBoards).observe(maps);

  function showScene() {
    const { contestants, optimal } = scene;
    const shown = [...boards.slice(0, contestants.length), boards[2]].map((board) => board.node);
    if (shown.length !== maps.querySelectorAll(".board").length) {
      maps.replaceChildren(...shown);
      explained = 0;
      const options = ["Learner", "Rival"].map((name, i) => ({
        value: i,
        label: sideName(name, i),
      }));
      const choose = (i) => update.replaceChildren(...updateOf(sides[(explained = i)]));
      whose.replaceChildren(
        contestants.length > 1 ? segments("Whose update", options, choose).element : "",
      );
    }
    contestants.forEach(({ title, audit }, i) => {
      boards[i].title.replaceChildren(sideName(title, i));
      boards[i].audit.textContent = auditOf(audit);
    });
    boards[2].title.textContent = "Optimal";
    boards[2].progress.textContent = `solved exactly · the start is worth ${number(optimal.value, 4)}`;
    boards[2].redraw();
    units.textContent = `by ${[...new Set(contestants.map(({ unit }) => `${unit}s`))].join(" or ")}`;
    key.replaceChildren(...legend(scene.levels));
    edits.setMap(scene.rows);
    arrangeBoards();
  }

  function show(frame, latestScene, isNewScene) {
    scene = latestScene;
    sides = frame.contestants.map((side, i) => ({
      ...scene.contestants[i],
      ...side,
      color: colors.sides[i],
    }));
    if (isNewScene) showScene();
    sides.forEach((side, i) => {
      boards[i].progress.textContent = progressOf(side);
      boards[i].verdict.replaceChildren(...verdictOf(side));
      boards[i].redraw();
    });
    update.replaceChildren(...updateOf(sides[explained]));
    gap.show(
      sides.map(({ curve, color }, i) => ({
        points: curve.filter(([steps]) => steps),
        color,
        dashed: i > 0,
      })),
    );
    const [state, columns] = [frame.inspected, scene.rows[0].length];
    cellTitle.textContent = `Cell (${Math.floor(state / columns)}, ${state % columns})`;
    cell.replaceChildren(cellTable(sides, frame.optimal_scores));
  }

  return {
    element: element("div", { class: "grid-stage" }, maps, key, below),
    tools: [player(lab), edits.element],
    folded: ["Rewards"],
    show,
  };
}
