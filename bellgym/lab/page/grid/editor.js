// Painting on the map, with a pointer or from the keyboard.

import { latest } from "../channel.js";
import { button, element, segments } from "../dom.js";
import { colors } from "../palette.js";
import { surface } from "../surface.js";
import { TILE_COLORS, TILE_MARKS, TILE_NAMES } from "./tiles.js";

const BRUSHES = { ...TILE_NAMES, ".": "Erase" };
const ARROW_KEYS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const MOST_FILE_BYTES = 1e6;

function swatch(letter) {
  return surface("", (pen, width, height) => {
    Object.assign(pen, { fillStyle: TILE_COLORS[letter] ?? colors.blank }).fillRect(
      0,
      0,
      width,
      height,
    );
    TILE_MARKS[letter]?.(pen, [width / 2, height / 2], Math.min(width, 22));
  }).element;
}

/** The cells of a straight line, so that a quick stroke leaves no gaps. */
function cellsBetween([row0, column0], [row1, column1]) {
  const n = Math.max(Math.abs(row1 - row0), Math.abs(column1 - column0));
  const at = (from, to, i) => Math.round(from + ((to - from) * (i + 1)) / n);
  return Array.from({ length: n }, (_, i) => [at(row0, row1, i), at(column0, column1, i)]);
}

function mapLoader(lab) {
  const input = element("input", { type: "file", hidden: true, "aria-label": "Map file" });
  input.addEventListener("change", () => {
    const [[file], reader] = [input.files, new FileReader()];
    input.value = "";
    if (file.size > MOST_FILE_BYTES) return lab.complain(`${file.name} is larger than 1 MB.`);
    reader.onload = () =>
      lab.send("load_map", { name: file.name, content: reader.result.split(",")[1] ?? "" });
    reader.readAsDataURL(file);
  });
  const title = "A text file, a CSV file or a picture";
  return [button("Load map", () => input.click(), { symbol: "open", title }), input];
}

export function editor(lab) {
  const surfaces = [];
  const onChange = () => surfaces.forEach((marks) => marks.redraw());
  const wet = new Map(); // the cells that were painted, and that Python has yet to answer for
  let [rows, brush, cursor] = [["."], "#", null];
  const stateOf = ([row, column]) => row * rows[0].length + column;

  const options = Object.entries(BRUSHES).map(([value, label], i) => ({
    value,
    label,
    picture: swatch(value),
    title: `${label} (${i + 1})`,
  }));
  const brushes = segments("Brush", options, (letter) => (brush = letter));
  options.forEach(({ label }, i) =>
    lab.shortcut(String(i + 1), `Brush: ${label.toLowerCase()}`, () => brushes.choose(i)),
  );
  lab.shortcut("Arrows", "On a map: move from cell to cell");
  lab.shortcut("Enter", "On a map: paint that cell");

  async function paint(cells, letter) {
    const joined = (older, newer) => ({ cells: [...older.cells, ...newer.cells], brush: letter });
    const isSameStroke = [...wet.values()].every((other) => other === letter);
    for (const cell of cells) wet.set(stateOf(cell), letter);
    onChange();
    await lab.send("paint", { cells, brush: letter }, isSameStroke ? joined : null);
    for (const cell of cells) wet.delete(stateOf(cell));
    onChange();
  }

  /** A stroke that begins on its own kind of cell erases. */
  function letterFor([row, column]) {
    return rows[row][column] === brush && !"SG".includes(brush) ? "." : brush;
  }

  function pointAt(cell) {
    if (String(cell) === String(cursor)) return;
    cursor = cell;
    if (cell) lab.send("inspect", { state: stateOf(cell) }, latest);
    onChange();
  }

  /** Makes a board's top surface editable. `cellAt(x, y)` finds the cell under a point. */
  function attach(marks, cellAt) {
    surfaces.push(marks);
    const { canvas } = marks;
    let stroke = null;
    const under = (event) => cellAt(event.offsetX, event.offsetY);
    Object.assign(canvas, { tabIndex: 0, role: "application" });
    canvas.addEventListener("pointerdown", (event) => {
      const cell = under(event);
      if (!cell || event.button) return;
      canvas.setPointerCapture(event.pointerId);
      stroke = { last: cell, letter: letterFor(cell) };
      paint([cell], stroke.letter);
    });
    canvas.addEventListener("pointermove", (event) => {
      const cell = under(event);
      if (!stroke) return pointAt(cell);
      if (!cell || String(cell) === String(stroke.last)) return;
      paint("SG".includes(stroke.letter) ? [cell] : cellsBetween(stroke.last, cell), stroke.letter);
      stroke.last = cursor = cell;
    });
    canvas.addEventListener("lostpointercapture", () => (stroke = null));
    canvas.addEventListener("pointerleave", () => pointAt(null));
    canvas.addEventListener("focus", () => pointAt(cursor ?? [0, 0]));
    canvas.addEventListener("blur", () => pointAt(null));
    canvas.addEventListener("keydown", (event) => {
      const [move, [row, column]] = [ARROW_KEYS[event.key], cursor ?? [0, 0]];
      if (move && rows[row + move[0]]?.[column + move[1]])
        pointAt([row + move[0], column + move[1]]);
      if (event.key === "Enter") paint([[row, column]], letterFor([row, column]));
      if (move || event.key === "Enter") event.preventDefault();
    });
  }

  return {
    element: element("div", { class: "brushes" }, brushes.element, mapLoader(lab)),
    attach,
    setMap(given) {
      rows = given;
      if (cursor && !rows[cursor[0]]?.[cursor[1]]) cursor = null;
    },
    marks: () => ({ wet, cursor: cursor && stateOf(cursor) }),
  };
}
