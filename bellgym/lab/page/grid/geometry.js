// Where the cells of a map lie in its picture.

/** The map is centred, and each cell has a whole number of the screen's pixels. */
export function gridIn(width, height, rows, columns) {
  const fit = Math.min((width - 4) / columns, (height - 4) / rows);
  const size = Math.max(1, Math.floor(fit * devicePixelRatio)) / devicePixelRatio;
  const [left, top] = [
    Math.round((width - size * columns) / 2),
    Math.round((height - size * rows) / 2),
  ];
  const point = ([row, column]) => [left + (column + 0.5) * size, top + (row + 0.5) * size];
  return {
    size,
    point,
    middle: (state) => point([Math.floor(state / columns), state % columns]),
    cellAt(x, y) {
      const [row, column] = [Math.floor((y - top) / size), Math.floor((x - left) / size)];
      return row >= 0 && row < rows && column >= 0 && column < columns ? [row, column] : null;
    },
  };
}

/** Frames some cells. */
export function outline(pen, grid, states, color, width, dash = []) {
  const side = grid.size - width - (grid.size > 14 ? 1 : 0);
  pen.beginPath();
  for (const [x, y] of states.map(grid.middle)) pen.rect(x - side / 2, y - side / 2, side, side);
  pen.setLineDash(dash);
  Object.assign(pen, { strokeStyle: color, lineWidth: width }).stroke();
  pen.setLineDash([]);
}
