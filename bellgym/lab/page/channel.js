// Requests to Python, one at a time and in order. So a slow answer never builds up a backlog.

const PATIENCE_MS = 400;
const MOST_BYTES = 2 ** 21;

/** `onStatus` hears "compiling", "working" or "". */
export function channel(send, onStatus) {
  const waiting = [];
  let current = null;
  let timer;
  let isClosed = false;

  function sendNext() {
    if (current || !waiting.length) return;
    current = waiting.shift();
    const text = JSON.stringify(current.request);
    if (new Blob([text]).size > MOST_BYTES)
      return finish({ error: "That is too large for the lab." });
    timer = setTimeout(() => onStatus("working"), PATIENCE_MS);
    send(text);
  }

  function finish(reply) {
    const { onReply } = current;
    current = null;
    clearTimeout(timer);
    onStatus("");
    sendNext();
    onReply.forEach((listener) => listener(reply));
  }

  return {
    /** If the same action is still waiting, `merge(its arguments, these)` replaces them. */
    ask(request, merge) {
      return new Promise((resolve) => {
        if (isClosed) return;
        const last = waiting.at(-1);
        if (
          merge &&
          last?.request.view === request.view &&
          last.request.action === request.action
        ) {
          last.request.arguments = merge(last.request.arguments, request.arguments);
          last.onReply.push(resolve);
        } else waiting.push({ request, onReply: [resolve] });
        sendNext();
      });
    },
    receive(text) {
      const message = JSON.parse(text);
      if (!message.notice) return finish(message);
      clearTimeout(timer);
      onStatus(message.notice);
    },
    close() {
      isClosed = true;
      clearTimeout(timer);
      onStatus("");
    },
  };
}

/** A `merge` for requests of which only the latest matters, as in a drag. */
export const latest = (_, newer) => newer;
