import http from "node:http";
import { redirect, startSite } from "./site.js";

/** An allowed site on 127.0.0.1 with a control for each way to a forbidden one on localhost, which counts what reaches it. */
export async function startEscapes(t) {
  const server = http.createServer();
  const forbidden = await startSite(t, {}, { server });
  server.on("upgrade", (request, socket) => forbidden.requests.push({ path: request.url }) && socket.destroy());
  const to = forbidden.url.replace("127.0.0.1", "localhost");
  const socket = `new WebSocket('${to.replace("http", "ws")}/socket')`;
  const scripts = {
    script: `location = '${to}/script'`,
    popup: `window.open('${to}/popup')`,
    fetch: `fetch('${to}/fetch', { method: 'POST', mode: 'no-cors' })`,
    frame: `document.body.append(Object.assign(document.createElement('iframe'), { src: '${to}/frame' }))`,
    image: `new Image().src = '/hop?image'`,
    beacon: `navigator.sendBeacon('${to}/beacon')`,
    socket: `${socket}; new WebSocket('ws://' + location.host)`,
    framed: `new (document.body.appendChild(document.createElement('iframe')).contentWindow.WebSocket)('${to.replace("http", "ws")}/framed')`,
    worker: "new Worker('/worker.js')",
  };
  const site = await startSite(t, {
    "/": `<a href="${to}/link">link</a> <a href="/hop?redirect">redirect</a>
      ${Object.entries(scripts)
        .map(([name, code]) => `<button onclick="${code}">${name}</button>`)
        .join("")}`,
    "/hop": ({ raw }, response) => redirect(response, `${to}${raw.url}`),
    "/worker.js": (_, response) =>
      void response
        .writeHead(200, { "content-type": "text/javascript" })
        .end(`fetch('${to}/worker'); try { ${socket} } catch {}`),
  });
  site.sockets = 0;
  site.server.on("upgrade", (_, socket) => ++site.sockets && socket.destroy());
  return { site, forbidden, to, ways: ["link", "redirect", ...Object.keys(scripts)] };
}
