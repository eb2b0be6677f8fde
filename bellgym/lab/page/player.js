// Play, step and restart. The page only keeps time: each tick asks Python to `advance`.

import { button, element, icon } from "./dom.js";
import { compact } from "./format.js";

const SPEEDS = [1, 2, 5, 10, 30, 100, 300, 1000, 10_000, 100_000, Infinity];
const TICKS_PER_SECOND = 30;

export function player(lab, firstSpeed = 10) {
  const play = button("Play", toggle, { symbol: "play", class: "primary play" });
  const slider = element("input", {
    type: "range",
    max: SPEEDS.length - 1,
    value: SPEEDS.indexOf(firstSpeed),
    "aria-label": "Speed",
    oninput: showSpeed,
  });
  const speedText = element("span", { class: "speed", "aria-hidden": "true" });
  let run = null; // a token of the current run, or null while paused

  function showSpeed() {
    const speed = SPEEDS[slider.value];
    speedText.textContent = speed === Infinity ? "full speed" : `${compact(speed)} a second`;
    slider.setAttribute("aria-valuetext", speedText.textContent);
  }

  function setPlaying(isPlaying) {
    run = isPlaying ? {} : null;
    const [symbol, label] = isPlaying ? ["pause", "Pause"] : ["play", "Play"];
    play.replaceChildren(icon(symbol), element("span", {}, label));
    if (run) tick(run);
  }

  async function tick(own) {
    if (own !== run) return;
    const [speed, began] = [SPEEDS[slider.value], performance.now()];
    const steps = Math.min(Math.ceil(speed / TICKS_PER_SECOND), 1e9);
    const { error, frame } = await lab.send("advance", { steps });
    if (own === run && (error || frame.is_finished)) return setPlaying(false);
    const due = began + Math.max((1000 * steps) / speed, 1000 / TICKS_PER_SECOND);
    setTimeout(tick, due - performance.now(), own);
  }

  function toggle() {
    setPlaying(!run);
  }

  function step() {
    setPlaying(false);
    lab.send("advance", { steps: 1 });
  }

  function restart() {
    setPlaying(false);
    lab.send("restart");
  }

  lab.shortcut(" ", "Play or pause", toggle);
  lab.shortcut("n", "Take the next step", step);
  lab.shortcut("r", "Restart", restart);
  lab.onLeave(() => setPlaying(false));
  showSpeed();
  const buttons = [
    button("Step", step, { symbol: "step" }),
    button("Restart", restart, { symbol: "restart" }),
  ];
  return element("div", { class: "player" }, play, buttons, slider, speedText);
}
