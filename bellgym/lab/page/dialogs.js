// The windows for Python, for links and for the keys.

import { button, element } from "./dom.js";

function dialog(root, title, ...content) {
  const close = button("Close", () => node.close());
  const header = element("header", {}, element("h2", {}, title), close);
  const node = element(
    "dialog",
    { "aria-label": title, onclose: () => node.remove() },
    header,
    content,
  );
  root.append(node);
  node.showModal();
  return node;
}

/** Copies the text of a box. Where the browser does not allow that, it selects the text. */
function copyButton(box) {
  async function copy() {
    box.select();
    try {
      await navigator.clipboard.writeText(box.value);
      node.textContent = "Copied";
    } catch {
      node.textContent = "Press Ctrl-C";
    }
  }
  const node = button("Copy", copy, { class: "primary", autofocus: true, "aria-live": "polite" });
  return node;
}

export function showPython(root, code) {
  const rows = Math.min(code.split("\n").length, 24);
  const box = element(
    "textarea",
    { readonly: true, rows, wrap: "off", "aria-label": "Python" },
    code,
  );
  const note = element("p", {}, "This program repeats what you see, and gets the same numbers.");
  dialog(root, "As Python", box, element("div", { class: "line" }, note, copyButton(box)));
}

export function showLink(root, link, openLink) {
  const own = element("input", {
    type: "text",
    readonly: true,
    value: link,
    "aria-label": "This link",
  });
  const other = element("input", { type: "text", required: true, "aria-label": "A link to open" });
  function open(event) {
    event.preventDefault();
    node.close();
    openLink(other.value);
  }
  const node = dialog(
    root,
    "Link",
    element(
      "p",
      {},
      "This link restores the set-up in anyone's own lab. It gives no access to yours.",
    ),
    element("div", { class: "line" }, own, copyButton(own)),
    element("p", {}, "To open a link that you were given, paste it here."),
    element("form", { class: "line", onsubmit: open }, other, element("button", {}, "Open")),
  );
}

export function showKeys(root, shortcuts) {
  const name = (key) => (key === " " ? "Space" : key.length === 1 ? key.toUpperCase() : key);
  const rows = shortcuts.flatMap(({ key, meaning }) => [
    element("dt", {}, element("kbd", {}, name(key))),
    element("dd", {}, meaning),
  ]);
  dialog(root, "Keys", element("dl", {}, rows));
}
