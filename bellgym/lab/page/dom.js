// Making elements. Text always goes in as text, never as markup.

/** An element. Keys that begin with "on" are listeners, and the others attributes. */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const ICONS = {
  play: "M6 4l10 6-10 6z",
  pause: "M7 4v12M13 4v12",
  step: "M5 5l7 5-7 5zM15 5v10",
  restart: "M4.5 10a5.5 5.5 0 1 0 2-4.2M6 2.5v3.7h3.7",
  code: "M7 6l-4 4 4 4M13 6l4 4-4 4",
  link: "M8 12l4-4M9 6l1-1a3.5 3.5 0 0 1 5 5l-1 1M11 14l-1 1a3.5 3.5 0 0 1-5-5l1-1",
  open: "M10 13V4M6.5 7.5L10 4l3.5 3.5M4 13v3h12v-3",
  add: "M10 4v12M4 10h12",
  remove: "M5 5l10 10M15 5L5 15",
  keys: "M2.5 5h15v10h-15zM6 8.5h0M10 8.5h0M14 8.5h0M7 12h6",
};

export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const path = document.createElementNS(svg.namespaceURI, "path");
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon", `icon-${name}`);
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export function button(label, onclick, { symbol, ...attributes } = {}) {
  const text = element("span", {}, label);
  return element(
    "button",
    { type: "button", onclick, ...attributes },
    symbol && icon(symbol),
    text,
  );
}

/** A white box with a heading. `aside` stands at the heading's right. */
export function card(title, body, { aside, kind = "" } = {}) {
  const heading = element("header", {}, element("h2", {}, title), aside);
  return element("section", { class: `card ${kind}` }, heading, body);
}

let ids = 0;
const idPrefix = `lab-${Math.random().toString(36).slice(2)}`; // A notebook may show several labs.

export function newId() {
  return `${idPrefix}-${ids++}`;
}

/** Buttons of which one is chosen. Each option has a `value`, a `label` and perhaps a `picture`. */
export function segments(name, options, onchange) {
  const group = newId();
  const inputs = options.map(({ value }, i) =>
    element("input", { type: "radio", name: group, checked: !i, onchange: () => onchange(value) }),
  );
  const labels = options.map(({ label, picture, title }, i) =>
    element("label", { title }, inputs[i], picture, element("span", {}, label)),
  );
  const node = element(
    "div",
    { class: "segments", role: "radiogroup", "aria-label": name },
    labels,
  );
  return { element: node, choose: (index) => inputs[index].click() };
}
