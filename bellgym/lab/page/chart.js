// A line chart that grows as the run goes on.

import { compact, number, powerOfTen } from "./format.js";
import { colors } from "./palette.js";
import { disc, setFont, stroke, surface } from "./surface.js";

function linearAxis(values) {
  const most = Math.max(0, ...values) || 1;
  const unit = 10 ** Math.floor(Math.log10(most / 3));
  const step = [1, 2, 5, 10].map((x) => x * unit).find((x) => most / x <= 4);
  const ticks = Array.from({ length: Math.ceil(most / step) + 1 }, (_, i) => i * step);
  return {
    ticks,
    share: (x) => x / ticks.at(-1),
    label: (x) => (x < 1000 ? number(x) : compact(x)),
  };
}

function logAxis(values) {
  const exponents = values.map(Math.log10);
  const low = Math.floor(Math.min(0, ...exponents));
  const high = Math.max(low + 2, Math.ceil(Math.max(0, ...exponents)));
  const stride = Math.ceil((high - low) / (low < 0 ? 4 : 8));
  const ticks = [];
  for (let exponent = high; exponent >= low; exponent -= stride) ticks.push(10 ** exponent);
  return {
    ticks,
    share: (x) => (Math.log10(x) - low) / (high - low),
    label: (x) => (x >= 1 ? compact(x) : powerOfTen(Math.round(Math.log10(x)))),
  };
}

/**
 * `show` takes a list of lines. Each has `points` of [x, y], a `color`, and perhaps `dashed` or
 * `plain` (without a dot at its end). A y of null is infinite. It lies above the scale, and so
 * does any y above `ceiling(lines)`.
 */
export function chart(
  label,
  { logX = false, logY = false, ceiling = () => Infinity, empty = "" } = {},
) {
  let lines = [];
  const picture = surface(label, (pen, width, height, em) => {
    const points = lines.flatMap((line) => line.points);
    const most = ceiling(lines);
    const isAbove = (y) => y === null || y > most;
    const heights = points.map(([, y]) => y).filter((y) => !isAbove(y));
    const across = (logX ? logAxis : linearAxis)(points.map(([x]) => x));
    const up = (logY ? logAxis : linearAxis)(heights);
    const hasMore = heights.length < points.length;
    const more = points.some(([, y]) => y > most) ? "more" : "∞";

    setFont(pen, 0.85 * em);
    const labelWidth = Math.max(
      ...[...up.ticks.map(up.label), more].map((text) => pen.measureText(text).width),
    );
    const [left, right] = [Math.max(labelWidth, em) + 0.6 * em, width - 1.2 * em];
    const [top, bottom] = [(hasMore ? 2 : 0.6) * em, height - 1.4 * em];
    const toX = (x) => left + across.share(x) * (right - left);
    const toY = (y) => (y === null ? 0.6 * em : bottom - up.share(y) * (bottom - top));

    Object.assign(pen, { fillStyle: colors.muted, textAlign: "right", textBaseline: "middle" });
    for (const y of hasMore ? [...up.ticks, null] : up.ticks) {
      stroke(
        pen,
        [
          [left, toY(y)],
          [right, toY(y)],
        ],
        colors.line,
        1,
      );
      if (points.length) pen.fillText(y === null ? more : up.label(y), left - 0.5 * em, toY(y));
    }
    pen.textAlign = "center";
    if (!points.length) return pen.fillText(empty, (left + right) / 2, height - 0.5 * em);
    for (const x of across.ticks) pen.fillText(across.label(x), toX(x), height - 0.5 * em);

    for (const line of lines.filter((one) => one.points.length)) {
      const path = line.points.map(([x, y]) => [toX(x), toY(isAbove(y) ? null : y)]);
      stroke(pen, path, line.color, (line.plain ? 0.1 : 0.16) * em, line.dashed ? [0.4 * em] : []);
      if (!line.plain) disc(pen, path.at(-1), 0.3 * em, line.color, 0.1 * em);
    }
  });
  return {
    element: picture.element,
    show(given) {
      lines = given;
      picture.redraw();
    },
  };
}
