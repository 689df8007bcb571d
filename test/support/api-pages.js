// Parts for pages that speak to a JSON API, and for the models that use them.
import { finish } from "./view.js";

export const claim = [finish("Done.")];

export const json =
  (status, body = {}) =>
  (_, response) =>
    void response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));

/** Gives a page `api(method, url, body)`, `data()` for its form's values, and `say(response)` to show a toast. */
export const API = `<div id="toast" role="status"></div><script>
  const api = (method, url, body) =>
    fetch(url, { method, headers: { "content-type": "application/json" }, body: JSON.stringify(body) }).catch(() => ({ ok: false }));
  const say = (response) => (toast.textContent = response.ok ? "Saved" : "Something went wrong");
  const data = () => Object.fromEntries(new FormData(document.forms[0]));</script>`;

export const field = (label) => `<p><label>${label} <input name="${label.toLowerCase()}"></label></p>`;

export const press = (name) => (view) => [view.click(`button "${name}"`)];

/** The ref of one of several controls whose line in the outline has `text`. */
export function nthRef(view, text, at) {
  const lines = view.page.split("\n").filter((line) => line.includes(text) && line.includes("[ref="));
  return /\[ref=(e\d+)\]/.exec(lines.at(at))[1];
}

export const fillAndPress = (values, button) => (view) => [
  ...Object.entries(values).map(([label, value]) => view.fill(`textbox "${label}"`, value)),
  ...press(button)(view),
];
