// The Grid view: a board for each contestant and one for the optimum, above the update and the gap.

import { chart } from "../chart.js";
import { card, element, segments } from "../dom.js";
import { number } from "../format.js";
import { colors } from "../palette.js";
import { player } from "../player.js";
import { newBoard } from "./board.js";
import { editor } from "./editor.js";
import { cellName, cellTable, legend, sideName, updateOf, wordsFor } from "./panels.js";

/** A policy that jumps off a cliff for ever would flatten the rest of the curve. */
function usualGap(lines) {
  const gaps = lines.map(({ points }) => points.map(([, gap]) => gap ?? 0));
  const sorted = gaps.flat().sort((a, b) => a - b);
  const usual = [...gaps.flatMap((line) => [line[0], line.at(-1)]), sorted.at(0.8 * sorted.length)];
  return 3 * Math.max(...usual.map((gap) => gap ?? 0)) || Infinity;
}

export function create(lab) {
  let [scene, sides, explained, extra] = [null, [], 0, 0];
  const edits = editor(lab);
  const boards = ["The learner's map", "The rival's map"].map((name) => newBoard(name, edits));
  const optimum = newBoard("The optimal map", edits);
  const [maps, key] = [element("div", { class: "maps" }), element("div", { class: "legend" })];
  const [update, whose] = [element("div", { class: "update", tabindex: 0 }), element("div")];
  const gap = chart("The gap to the optimum over time", {
    logX: true,
    ceiling: usualGap,
    empty: "Press Play to draw it.",
  });
  const [cellTitle, units] = [
    element("span", { "aria-live": "polite" }),
    element("span", { class: "hint" }),
  ];
  const cell = element("div", { class: "cell" });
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
    const neighbor = n === 3 && best === 2 ? optimum.node : updateCard; // It fills a gap.
    if (neighbor.nextSibling !== gapCard) neighbor.after(gapCard);
  }
  new ResizeObserver(arrangeBoards).observe(maps);

  function showUpdate(index) {
    explained = index;
    update.replaceChildren(...updateOf(sides[index]));
    // The card grows to hold a long update. Shrinking again would make the maps jump at each step.
    const missing = sides[index].explanation ? update.scrollHeight - update.clientHeight : 0;
    if (missing > 0) below.style.setProperty("--extra", `${(extra += missing)}px`);
  }

  function showScene() {
    const shown = [...boards.slice(0, sides.length), optimum].map((board) => board.node);
    if (shown.length !== maps.querySelectorAll(".board").length) {
      const names = ["Learner", "Rival"].map((name, i) => ({ value: i, label: sideName(name, i) }));
      whose.replaceChildren(sides[1] ? segments("Whose update", names, showUpdate).element : "");
      maps.replaceChildren(...shown);
      explained = 0;
    }
    const tally = `solved exactly · the start is worth ${number(scene.optimal.value, 4)}`;
    optimum.show(scene, scene.optimal, { title: "Optimal", tally });
    units.textContent = `by ${[...new Set(sides.map(({ unit }) => `${unit}s`))].join(" or ")}`;
    key.replaceChildren(...legend(scene.levels));
    if (!sides[0].steps) below.style.setProperty("--extra", `${(extra = 0)}px`);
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
    sides.forEach((side, i) => boards[i].show(scene, side, wordsFor(side, i)));
    showUpdate(explained);
    gap.show(sides.map(({ curve, color }, i) => ({ points: curve, color, dashed: i > 0 })));
    const name = cellName(frame.inspected, scene.rows);
    if (cellTitle.textContent !== name) cellTitle.textContent = name; // Each change is read aloud.
    cell.replaceChildren(cellTable(sides, frame.optimal_scores));
  }

  return {
    element: element("div", { class: "grid-stage" }, maps, key, below),
    tools: [player(lab), edits.element],
    folded: ["Rewards"],
    show,
  };
}
