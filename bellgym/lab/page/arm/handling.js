// Dragging and pointing in the two pictures, with a pointer or from the keyboard.

import { latest } from "../channel.js";
import { endAt } from "./map.js";
import { thingAt } from "./workspace.js";

const ARROW_KEYS = { ArrowUp: [0, 1], ArrowDown: [0, -1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };
const KEY_STEPS = 36; // from the middle of a picture to its edge, or five times as many with Shift

/**
 * `hands` says what the picture does: `grab(pixel)` may return a function that follows a drag,
 * `hover(pixel)` returns the cursor's name, and `nudge([dx, dy])` gets a share of the extent.
 */
function attach(picture, hands, onLeave) {
  const { canvas } = picture;
  const pixelOf = (event) => [event.offsetX, event.offsetY];
  let follow = null;
  Object.assign(canvas, { tabIndex: 0, role: "application" });
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button || !picture.plot) return;
    follow = hands.grab(pixelOf(event));
    if (follow) canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (follow) follow(pixelOf(event));
    else if (picture.plot) canvas.style.cursor = hands.hover(pixelOf(event));
  });
  canvas.addEventListener("lostpointercapture", () => (follow = null));
  canvas.addEventListener("pointerleave", onLeave);
  canvas.addEventListener("keydown", (event) => {
    const direction = ARROW_KEYS[event.key];
    if (!direction || !picture.plot) return;
    event.preventDefault();
    hands.nudge(direction.map((x) => x / (event.shiftKey ? 5 * KEY_STEPS : KEY_STEPS)));
  });
}

const clipped = (values, most) => values.map((x) => Math.min(Math.max(x, -most), most));
const sum = (one, other, sign = 1) => one.map((x, i) => x + sign * other[i]);

/** Makes both pictures editable. `update(changes)` changes the `state`, and redraws. */
export function handle(lab, { workspace, map }, state, update) {
  const isEnd = (thing) => thing === "start" || thing === "goal";
  const pointAtPose = (pose) => lab.send("point_at_pose", { pose }, latest);
  const placeAt = (pixel) => clipped(workspace.plot.valueAt(pixel), state.scene.extent);
  const poseAt = (pixel) => clipped(map.plot.valueAt(pixel), 180);
  const under = (pixel) => thingAt(workspace.canvas.getContext("2d"), workspace.plot, state, pixel);
  let [keyedPlace, keyedPose] = [null, [0, 0]]; // where the keyboard points

  function leave() {
    update({ hovered: null });
    if (state.scene) pointAtPose(null);
  }

  function grabInWorkspace(pixel) {
    const { end, link, obstacle: number, isGrip } = under(pixel) ?? {};
    if (!end && number === undefined) return null;
    update({ chosen: end ?? number });
    if (end) return (to) => lab.send("pull", { end, link, place: placeAt(to) }, latest);
    const { center } = state.scene.obstacles[number];
    const offset = sum(center, placeAt(pixel), -1);
    const radiusTo = (to) => Math.hypot(...sum(placeAt(to), center, -1));
    return isGrip
      ? (to) => lab.send("resize_obstacle", { number, radius: radiusTo(to) }, latest)
      : (to) => lab.send("move_obstacle", { number, place: sum(placeAt(to), offset) }, latest);
  }

  function hoverInWorkspace(pixel) {
    const thing = under(pixel);
    update({ hovered: thing?.obstacle ?? null });
    if (!thing) lab.send("point_at_place", { place: placeAt(pixel) }, latest);
    else if (state.pointed.length) pointAtPose(null);
    return thing?.isGrip ? "nesw-resize" : thing ? "grab" : "crosshair";
  }

  function nudgeInWorkspace(shares) {
    const { chosen, scene } = state;
    const step = { place: shares.map((x) => x * scene.reach), is_relative: true };
    if (isEnd(chosen)) return lab.send("pull", { end: chosen, link: 1, ...step });
    if (chosen !== "pointer") return lab.send("move_obstacle", { number: chosen, ...step });
    keyedPlace = clipped(sum(keyedPlace ?? [scene.reach / 2, 0], step.place), scene.extent);
    lab.send("point_at_place", { place: keyedPlace }, latest);
  }

  /** A press on an empty spot takes the chosen end there. */
  function grabOnMap(pixel) {
    const held = endAt(map.plot, state, pixel);
    if (!held && map.plot.valueAt(pixel).some((angle) => Math.abs(angle) > 180)) return null;
    const end = held ?? (isEnd(state.chosen) ? state.chosen : "start");
    const follow = (to) => lab.send("set_pose", { end, pose: poseAt(to) }, latest);
    update({ chosen: end });
    if (!held) follow(pixel);
    return follow;
  }

  function hoverOnMap(pixel) {
    const end = endAt(map.plot, state, pixel);
    pointAtPose(end ? null : poseAt(pixel));
    return end ? "grab" : "crosshair";
  }

  function nudgeOnMap(shares) {
    const turn = shares.map((x) => x * 180);
    if (isEnd(state.chosen))
      return lab.send("set_pose", { end: state.chosen, pose: turn, is_relative: true });
    if (state.chosen !== "pointer") return nudgeInWorkspace(shares);
    keyedPose = clipped(sum(keyedPose, turn), 180);
    pointAtPose(keyedPose);
  }

  attach(
    workspace,
    { grab: grabInWorkspace, hover: hoverInWorkspace, nudge: nudgeInWorkspace },
    leave,
  );
  attach(map, { grab: grabOnMap, hover: hoverOnMap, nudge: nudgeOnMap }, leave);
}
