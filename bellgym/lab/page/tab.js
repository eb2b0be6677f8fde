// One open view: its side panel, its toolbar and its stage, and the `lab` object that it is given.

import { controlPanel } from "./controls.js";
import { element } from "./dom.js";

/** `module` is the view's `view.js`. `onSetup` is called whenever its set-up has changed. */
export function newTab(name, module, requests, onSetup) {
  const alert = element("p", { class: "alert", role: "alert" });
  const leaving = [];
  const tab = { name, shortcuts: [], examples: [], code: "" };
  let scene, shown;

  async function ask(action, given = {}, merge = null) {
    const reply = await requests.ask({ view: name, action, arguments: given }, merge);
    if (reply.error || reply === shown) return reply; // Merged requests share one reply.
    shown = reply;
    if (reply.scene) {
      ({ scene, examples: tab.examples, code: tab.code } = reply);
      panel.show(reply.controls);
      alert.textContent = "";
      onSetup(tab);
    }
    view.show(reply.frame, scene, Boolean(reply.scene));
    return reply;
  }

  const lab = {
    /** Calls an action of the Python view. Its reply is shown, and so is an error. */
    async send(action, given, merge) {
      const reply = await ask(action, given, merge);
      if (reply.error) lab.complain(reply.error);
      return reply;
    },
    complain: (text) => (alert.textContent = text),
    /** Without an `action`, the key is only listed in the help. */
    shortcut: (key, meaning, action) => tab.shortcuts.push({ key, meaning, action }),
    /** The listener is called when the view is hidden, or begins another set-up. */
    onLeave: (listener) => leaving.push(listener),
  };

  const view = module.create(lab);
  const panel = controlPanel(
    async (key, value) => (await ask("set", { key, value })).error,
    view.folded,
  );
  const toolbar = element("div", { class: "toolbar" }, view.tools);
  alert.addEventListener("click", () => lab.complain(""));
  const main = element("div", { class: "stage" }, toolbar, alert, view.element);
  return Object.assign(tab, {
    element: element("div", { class: `view ${name}-view`, role: "tabpanel" }, panel.element, main),
    send: lab.send,
    complain: lab.complain,
    leave: () => leaving.forEach((listener) => listener()),
  });
}
