// One map in its card. The pointer's marks have a canvas of their own, so they cost little.

import { card, element } from "../dom.js";
import { surface } from "../surface.js";
import { drawBoard, drawEdits } from "./drawing.js";
import { gridIn } from "./geometry.js";

export function newBoard(name, edits) {
  let scene, side, grid;
  const fit = (width, height) => gridIn(width, height, scene.rows.length, scene.rows[0].length);
  const picture = surface(
    "",
    (pen, width, height) => scene && drawBoard(pen, fit(width, height), scene, side),
  );
  const marks = surface(name, (pen, width, height) => {
    if (scene) drawEdits(pen, (grid = fit(width, height)), edits.marks());
  });
  edits.attach(marks, (x, y) => grid?.cellAt(x, y));

  const [title, tally] = [element("span"), element("span", { class: "tally" })];
  const [verdict, audit] = [element("div", { class: "verdict" }), element("p", { class: "audit" })];
  const layers = element("div", { class: "layers" }, picture.element, marks.element);
  const node = card([title, tally], [layers, audit], { aside: verdict, kind: "board" });

  /** `words` has the `title` and the `tally`, and perhaps a `verdict` and an `audit`. */
  function show(latestScene, latestSide, words) {
    if (latestScene !== scene) marks.redraw();
    if (latestScene !== scene || latestSide.steps !== side.steps) picture.redraw();
    [scene, side] = [latestScene, latestSide];
    title.replaceChildren(words.title);
    verdict.replaceChildren(...(words.verdict ?? []));
    tally.textContent = words.tally;
    audit.textContent = words.audit ?? "";
  }
  return { node, show };
}
