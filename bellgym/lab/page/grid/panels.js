// The words and numbers around the maps.

import { element } from "../dom.js";
import { count, number } from "../format.js";
import { ramp } from "../palette.js";
import { TILE_NAMES } from "./tiles.js";

const ARROWS = "↑↓←→↖↗↙↘";

export function sideName(title, index) {
  return element("span", { class: `side side-${index}` }, title);
}

/** The line under a contestant's name. */
function tallyOf(side) {
  const counts = [
    count(side.steps, side.unit),
    side.episodes != null && count(side.episodes, "episode"),
  ];
  return [...counts, side.is_finished && "converged"].filter(Boolean).join(" · ");
}

function verdictOf({ gap, steps, mistakes }) {
  const wrong =
    mistakes.length > 0 &&
    element("span", { class: "badge wrong" }, count(mistakes.length, "mistake"));
  const text = gap === 0 ? "✓ optimal route" : `gap ${gap === null ? "∞" : number(gap)}`;
  return steps
    ? [wrong || "", element("span", { class: gap === 0 ? "badge right" : "badge" }, text)]
    : [];
}

function auditOf(audit) {
  if (!audit) return "";
  if (audit.preserves_optimum) return "Audit: this shaping keeps the optimal policy.";
  const fault = audit.loop ? "farms the marked loop for ever" : "takes the marked detour";
  const lost = audit.return_lost === null ? "∞" : number(audit.return_lost);
  return `Audit: with this shaping, the best policy ${fault}. It loses ${lost} of the true return.`;
}

/** What stands around a contestant's map. */
export function wordsFor(side, index) {
  const title = sideName(side.title, index);
  const audit = auditOf(side.audit) + (side.adds_potential ? " The map adds Φ back." : "");
  return { title, tally: tallyOf(side), verdict: verdictOf(side), audit };
}

function equation({ subject, formula, numbers, result }) {
  const working =
    numbers && `= ${numbers}` !== result && element("span", { class: "numbers" }, `= ${numbers}`);
  const right = element("td", {}, `${formula} `, working, " ", element("b", {}, result));
  return element("tr", {}, element("th", {}, subject), right);
}

/** A contestant's last update, written out. */
export function updateOf(side) {
  if (!side.explanation) {
    const hint = side.steps ? "Press Step, or play at up to 30 a second," : "Press Step";
    return [
      element("p", { class: "hint" }, `${hint} to see an update written out with its numbers.`),
    ];
  }
  const { event, equations, note } = side.explanation;
  return [
    element("p", {}, event),
    element("table", { class: "equations" }, equations.map(equation)),
    element("p", { class: "hint" }, note),
  ];
}

export function cellName(state, rows) {
  const [row, column] = [Math.floor(state / rows[0].length), state % rows[0].length];
  const kind = TILE_NAMES[rows[row][column]];
  return `${kind ?? "Cell"} (${row}, ${column})`;
}

/** The action values of one cell, for each side. */
export function cellTable(sides, optimalScores) {
  const columns = [...sides.map((side) => side.scores), optimalScores];
  const names = [...sides.map((side, i) => sideName(side.symbol, i)), "Q*"];
  const row = (action) =>
    element(
      "tr",
      {},
      element("th", {}, ARROWS[action]),
      columns.map((scores) => {
        const isBest =
          scores[action] === Math.max(...scores.map((x) => x ?? -Infinity)) &&
          new Set(scores).size > 1;
        return element("td", { class: isBest && "best" }, number(scores[action]));
      }),
    );
  const head = element(
    "tr",
    {},
    element("td"),
    names.map((name) => element("th", {}, name)),
  );
  return element(
    "table",
    { class: "scores" },
    head,
    optimalScores.map((_, action) => row(action)),
  );
}

export function legend(levels) {
  const bar = element("span", { class: "ramp" });
  bar.style.background = `linear-gradient(90deg, ${[0, 0.25, 0.5, 0.75, 1].map(ramp)})`;
  const key = (kind, text) => element("span", {}, element("i", { class: `key-${kind}` }), text);
  return [
    element(
      "span",
      {},
      "Value",
      element("b", {}, number(levels[0])),
      bar,
      element("b", {}, number(levels.at(-1))),
    ),
    key("blank", "Not learned yet"),
    key("arrow", "Best action"),
    key("mistake", "Mistake"),
    key("route", "Greedy route"),
  ];
}
