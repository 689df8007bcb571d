import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";

export async function listen(t, server, scheme = "http") {
  const sockets = new Set();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `${scheme}://127.0.0.1:${server.address().port}`;
}

/** Node closes a connection that is idle for five seconds, and a write that crossed that close would be in doubt. */
const patientServer = () => Object.assign(http.createServer(), { keepAliveTimeout: 0 });

export const redirect = (response, location, status = 303) => void response.writeHead(status, { location }).end();

/**
 * A site that records what it receives. Routes are keyed "/path" for GET and "METHOD /path" otherwise. A route is
 * HTML, or a function that returns HTML or answers by itself.
 */
export async function startSite(t, routes, { server = patientServer(), scheme } = {}) {
  const requests = [];
  server.on("request", async (raw, response) => {
    const { pathname: path, searchParams: query } = new URL(raw.url, "http://site");
    const bytes = await buffer(raw).catch(() => Buffer.from("(cut off)"));
    const body = bytes.toString();
    const form = Object.fromEntries(new URLSearchParams(body));
    const request = { method: raw.method, path, query, body, bytes, form, headers: raw.headers, raw };
    requests.push(request);
    const route = routes[raw.method === "GET" ? path : `${raw.method} ${path}`];
    const html = typeof route === "function" ? await route(request, response) : route;
    if (route === undefined) response.writeHead(404).end("Not found");
    if (typeof html !== "string") return;
    response.setHeader("content-type", "text/html; charset=utf-8");
    response.end(`<!doctype html>${html}`);
  });
  return {
    url: await listen(t, server, scheme),
    server,
    requests,
    get writes() {
      return requests.filter(({ method }) => method !== "GET" && method !== "OPTIONS");
    },
  };
}

export const PAY_FORM = `<form method="post" action="/pay">
  <label>Invoice <input name="invoice"></label> <label>Amount <input name="amount"></label> <button>Pay</button></form>`;

/** The same form, sent by script. */
export const FETCH_FORM = `${PAY_FORM}<div id="out"></div><script>
  document.forms[0].onsubmit = async (event) => {
    event.preventDefault();
    const body = new URLSearchParams(new FormData(event.target));
    const response = await fetch(event.target.action, { method: "POST", body }).catch(() => undefined);
    out.innerHTML = response?.ok ? await response.text() : "Something went wrong";
  };</script>`;

/** A form at "/" whose payments land on a receipt. `onPay` may answer in the site's place, by returning true. */
export function paymentRoutes(onPay = () => false, form = PAY_FORM) {
  return {
    "/": form,
    "POST /pay": async (request, response) => {
      if (!(await onPay(request, response)))
        redirect(response, `/receipt?invoice=${encodeURIComponent(request.form.invoice)}`);
    },
    "/receipt": ({ query }) => `<h1>Paid ${query.get("invoice").replace(/[&<]/g, "")}</h1><a href="/">Another</a>`,
  };
}
