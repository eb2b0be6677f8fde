// Starts the lab in a browser tab, where it talks to the server over a socket.

import { mount } from "./app.js";

// The token leaves the address at once, so that it is in no link and on no projector.
const token = new URLSearchParams(location.search).get("token") ?? localStorage.getItem("token");
localStorage.setItem("token", token);
history.replaceState(null, "", location.pathname + location.hash);

const socket = new WebSocket(`ws://${location.host}/socket?token=${encodeURIComponent(token)}`);
const opened = new Promise((resolve) => socket.addEventListener("open", resolve));

let addressTimer;
const lab = mount(document.body, {
  views: document.body.dataset.views.split(" "),
  start: location.hash.slice(1),
  address: location.origin + "/",
  loadView: (name) => import(`./${name}/view.js`),
  send: (text) => opened.then(() => socket.send(text)),
  // Changing the address is slow, and Safari allows it only a few times a second.
  onLink(ending) {
    clearTimeout(addressTimer);
    addressTimer = setTimeout(() => history.replaceState(null, "", `#${ending}`), 400);
  },
});
lab.focus();
socket.addEventListener("message", (event) => lab.receive(event.data));
socket.addEventListener("close", () =>
  lab.close("The lab has stopped. Run bellgym lab again, and open the address that it prints."),
);
addEventListener("hashchange", () => lab.openLink(location.hash));
