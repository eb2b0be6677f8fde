// The frame around the views: tabs, examples, sharing, and what Python is busy with.

import { channel } from "./channel.js";
import { showKeys, showLink, showPython } from "./dialogs.js";
import { button, element } from "./dom.js";
import { newTab } from "./tab.js";

const STATUS = {
  compiling: "Compiling… This takes some seconds, and only the first time.",
  working: "Working…",
};

/**
 * Puts the lab in `parent`. The `host` is a browser tab or a notebook. It gives the names of the
 * `views`, the link ending to `start` with, the `address` that links begin with, `loadView(name)`,
 * `send(text)` and perhaps `onLink(ending)`. It passes each message from Python to `receive`.
 */
export function mount(parent, host) {
  const status = element("p", { class: "status", role: "status" });
  const requests = channel(host.send, (kind) => (status.textContent = STATUS[kind] ?? ""));
  const tabs = new Map(); // of promises, since a view loads when it is first opened
  let [current, wanted] = [null, null];

  const tabButtons = host.views.map((name) =>
    button(name[0].toUpperCase() + name.slice(1), () => open(name), { role: "tab" }),
  );
  const examples = element("select", { "aria-label": "Examples", onchange: openExample });
  const linkEnding = () => `${current.name}=${current.code}`;
  const header = element(
    "header",
    { class: "top" },
    element("h1", {}, element("span", { class: "logo" }), "bellgym ", element("span", {}, "lab")),
    element("nav", { role: "tablist", "aria-label": "Views" }, tabButtons),
    examples,
    button("Python", copyPython, { symbol: "code" }),
    button("Link", () => showLink(shell, `${host.address}#${linkEnding()}`, openLink), {
      symbol: "link",
    }),
    button("Keys", () => showKeys(shell, current.shortcuts), { symbol: "keys" }),
  );
  const main = element("main");
  const shell = element("div", { class: "shell" }, header, main, status);
  // The data attribute keeps JupyterLab's own shortcuts out.
  const attributes = { class: "bellgym-lab", tabindex: -1, "data-lm-suppress-shortcuts": "true" };
  const root = element("div", { ...attributes, onkeydown }, shell);
  parent.append(root);

  function showSetup(tab) {
    if (tab !== current) return;
    const options = tab.examples.map((title) => element("option", {}, title));
    if (examples.dataset.view !== tab.name && options.length) {
      examples.replaceChildren(element("option", { value: "" }, "Examples…"), ...options);
      examples.dataset.view = tab.name;
    }
    if (examples.dataset.code !== tab.code) examples.value = "";
    if (tab.code) host.onLink?.(linkEnding());
  }

  async function openExample() {
    const [tab, title] = [current, examples.value];
    if (!title) return;
    tab.leave();
    await tab.send("open_example", { title });
    Object.assign(examples, { value: title }).dataset.code = tab.code;
  }

  async function copyPython() {
    current.leave();
    const { result } = await current.send("as_python");
    if (result) showPython(shell, result);
  }

  async function open(name, code = "") {
    wanted = name;
    if (!tabs.has(name)) {
      tabs.set(
        name,
        host.loadView(name).then((module) => newTab(name, module, requests, showSetup)),
      );
    }
    const tab = await tabs.get(name);
    if (wanted !== name) return;
    current?.leave();
    current = tab;
    tabButtons.forEach((node, i) => node.setAttribute("aria-selected", host.views[i] === name));
    main.replaceChildren(tab.element);
    showSetup(tab);
    const { error } = code || !tab.code ? await tab.send("open", { code }) : {};
    if (error && code && !tab.code) await tab.send("open").then(() => tab.complain(error));
  }

  async function openLink(link) {
    const [name, code] = link.trim().split("#").at(-1).split("=");
    if (host.views.includes(name)) return open(name, code);
    await open(current?.name ?? host.views[0]);
    if (name) current.complain("That is not a link to a set-up of the lab.");
  }

  function onkeydown(event) {
    const typedIn = "input[type=text], select, textarea, dialog *";
    const isTaken = event.target.matches(
      event.key === " " ? `${typedIn}, button, summary, input[type=checkbox]` : typedIn,
    );
    if (isTaken || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = current?.shortcuts.find(({ key }) => key === event.key.toLowerCase())?.action;
    if (!action) return;
    event.preventDefault();
    action();
  }

  openLink(host.start);
  return {
    receive: requests.receive,
    openLink,
    focus: () => root.focus(),
    close(reason) {
      requests.close();
      current?.leave();
      shell.classList.add("closed");
      status.textContent = reason;
    },
  };
}
