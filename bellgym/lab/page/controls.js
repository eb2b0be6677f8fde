// The side panel. Python describes each control, and judges each value.

import { element, newId } from "./dom.js";

function menu(attributes, onchoose) {
  const node = element("select", attributes);
  let options = [];
  node.addEventListener("change", () => onchoose(options[node.selectedIndex][0]));
  return {
    node,
    show(given, value) {
      if (JSON.stringify(given) !== JSON.stringify(options)) {
        node.replaceChildren(...given.map(([, label]) => element("option", {}, label)));
      }
      options = given;
      node.selectedIndex = options.findIndex(([option]) => option === value);
    },
  };
}

const FIELDS = {
  flag(id, _, change) {
    const input = element("input", { id, type: "checkbox", role: "switch" });
    input.addEventListener("change", () => change(input.checked));
    return { input, node: input, show: ({ value }) => (input.checked = value) };
  },

  choice(id, _, change) {
    const { node, show } = menu({ id }, change);
    return { input: node, node, show: ({ options, value }) => show(options, value) };
  },

  // A number may give way to one of the library's parts, such as a schedule.
  number(id, control, change) {
    const input = element("input", { id, type: "text", autocomplete: "off", spellcheck: "false" });
    const others = menu({ "aria-label": `Kind of ${control.label}` }, change);
    let isBeingTyped = false;
    input.addEventListener("input", () => (isBeingTyped = true));
    input.addEventListener("blur", () => (isBeingTyped = false));
    input.addEventListener("change", () => {
      isBeingTyped = false;
      change(input.value.trim());
    });
    const node = element(
      "div",
      { class: "combo" },
      input,
      control.options.length > 0 && others.node,
    );
    function show({ value, placeholder, options }) {
      if (!isBeingTyped) input.value = value ?? "";
      input.placeholder = placeholder;
      others.show(
        [["", "A number, or the default"], ...options],
        typeof value === "string" ? value : "",
      );
    }
    return { input, node, show };
  },
};

function newRow(control, set) {
  const id = newId();
  const message = element("p", { class: "message", id: `${id}-message`, role: "alert" });
  const field = FIELDS[control.kind](id, control, async (value) => {
    const error = await set(control.key, value);
    if (error && control.kind !== "number") field.show(control);
    complain(error);
  });
  const label = element("label", { for: id }, control.label);
  const node = element(
    "div",
    { class: "row", "data-key": control.key },
    label,
    field.node,
    message,
  );
  node.style.setProperty("--depth", Math.max(0, control.key.split(".").length - 2));
  field.input.setAttribute("aria-describedby", message.id);

  function complain(error) {
    message.textContent = error ?? "";
    field.input.setAttribute("aria-invalid", Boolean(error) && control.kind === "number");
    if (error) message.scrollIntoView({ block: "nearest" });
  }

  function show(given) {
    control = given;
    node.title = field.input.ariaDescription = control.help;
    field.show(control);
    complain(null);
  }
  return { node, show };
}

/** Puts these nodes in a parent without moving those that stay, so that none loses the focus. */
function arrange(parent, nodes) {
  for (const child of [...parent.children]) if (!nodes.includes(child)) child.remove();
  nodes.forEach(
    (node, i) => parent.children[i] !== node && parent.insertBefore(node, parent.children[i]),
  );
}

/** `set(key, value)` resolves to an error's message, if there is one. */
export function controlPanel(set, folded = []) {
  const node = element("aside", { class: "controls", "aria-label": "Settings" });
  const sections = new Map();
  let rows = new Map();

  function sectionFor(title) {
    if (!sections.has(title)) {
      const attributes = { open: !folded.includes(title), "data-section": title };
      sections.set(title, element("details", attributes, element("summary", {}, title)));
    }
    return sections.get(title);
  }

  function show(controls) {
    const [earlier, contents] = [rows, new Map()];
    rows = new Map();
    for (const control of controls) {
      const identity = [control.key, control.kind, control.options.length > 0].join();
      const row = earlier.get(identity) ?? newRow(control, set);
      const section = sectionFor(control.section);
      rows.set(identity, row);
      row.show(control);
      contents.set(section, [...(contents.get(section) ?? [section.firstChild]), row.node]);
    }
    contents.forEach((nodes, section) => arrange(section, nodes));
    arrange(node, [...contents.keys()]);
  }
  return { element: node, show };
}
