// Starts the lab in a notebook, where it talks to the kernel through anywidget.
//
// A widget is a single module, so it gets the others as text. Each becomes a blob, in which the
// imports point to the blobs of the modules that they name.

function linker(sources) {
  const addresses = new Map();
  return function addressOf(path) {
    if (!addresses.has(path)) {
      const code = sources[path].replace(/from "(\.[^"]+)"/g, (_, relative) => {
        const imported = new URL(relative, `file:///${path}`).pathname.slice(1);
        return `from "${addressOf(imported)}"`;
      });
      addresses.set(path, URL.createObjectURL(new Blob([code], { type: "text/javascript" })));
    }
    return addresses.get(path);
  };
}

async function render({ model, el }) {
  const addressOf = linker(model.get("_modules"));
  const page = String(Math.random());
  const { mount } = await import(addressOf("app.js"));
  const lab = mount(el, {
    views: model.get("_views"),
    start: model.get("_start"),
    address: model.get("_address"),
    loadView: (name) => import(addressOf(`${name}/view.js`)),
    send: (text) => model.send({ page, text }),
  });
  model.on("msg:custom", (message) => message.page === page && lab.receive(message.text));
  return () => {
    lab.close("");
    model.send({ page });
  };
}

export default { render };
