// Playing the poses that Python has laid along the path.

import { button, element, icon } from "../dom.js";

const POSES_PER_SECOND = 90;

/** `onMoment` gets the number of the pose to show. `prepare` makes sure that there is a path. */
export function playback(lab, prepare, onMoment) {
  const play = button("Play", toggle, { symbol: "play", class: "play" });
  const slider = element("input", {
    type: "range",
    value: 0,
    "aria-label": "Place on the path",
    oninput() {
      setPlaying(false);
      onMoment(slider.valueAsNumber);
    },
  });
  let run = null; // when and where the current run began, or null while paused

  function setPlaying(isPlaying) {
    const from = slider.value === slider.max ? 0 : slider.valueAsNumber;
    run = isPlaying ? { from, began: performance.now() } : null;
    const [symbol, label] = isPlaying ? ["pause", "Pause"] : ["play", "Play"];
    play.replaceChildren(icon(symbol), element("span", {}, label));
    if (run) tick(run);
  }

  function tick(own) {
    if (own !== run) return;
    slider.value = own.from + ((performance.now() - own.began) * POSES_PER_SECOND) / 1000;
    onMoment(slider.valueAsNumber);
    if (slider.value === slider.max) setPlaying(false);
    else requestAnimationFrame(() => tick(own));
  }

  async function toggle() {
    if (!run) await prepare();
    setPlaying(!run && !slider.disabled);
  }

  lab.shortcut(" ", "Play the path, or pause", toggle);
  lab.onLeave(() => setPlaying(false));
  return {
    controls: [play, slider],
    /** Goes back to the start of a path with so many poses. */
    reset(count) {
      if (run) setPlaying(false);
      Object.assign(slider, { max: Math.max(count - 1, 0), value: 0, disabled: !count });
    },
  };
}
