// The far side of Browserbase's and Kernel's APIs. Each session is a real Chromium, behind a relay.
import { randomUUID } from "node:crypto";
import http from "node:http";
import { text } from "node:stream/consumers";
import { launchChrome } from "perdure";
import { WebSocket, WebSocketServer } from "ws";
import { listen } from "./site.js";

export const CLOUD_KEY = "cloud-key";

/** The machine at the far end has a disk of its own. */
const NEEDS_DISK = /"method":"DOM.setFileInputFiles"|"downloadPath"/;

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

function must(condition, status, message) {
  if (!condition) throw new Refusal(status, message);
  return condition;
}

function browserbase(cloud, { paid }) {
  const shown = ({ id, open, fields }) => ({
    id,
    status: open ? "RUNNING" : "COMPLETED",
    userMetadata: fields.userMetadata,
  });
  const whole = (session) => ({ ...shown(session), connectUrl: session.wsUrl });
  const find = (id) =>
    must(
      cloud.sessions.find((session) => session.id === id),
      404,
      "Session not found",
    );
  return {
    key: (headers) => headers["x-bb-api-key"],
    async "POST /v1/sessions"({ body }) {
      must(
        body.timeout === undefined || (body.timeout >= 60 && body.timeout <= 21_600),
        400,
        "timeout must be from 60 to 21600",
      );
      must(paid || !body.keepAlive, 402, "keepAlive needs a paid plan");
      return whole(await cloud.create(body, { endsWithClient: !body.keepAlive }));
    },
    "GET /v1/sessions"({ query }) {
      const [, name, value] = must(/^user_metadata\['(\w+)'\]:'([^']*)'$/.exec(query.get("q")), 400, "q is malformed");
      return cloud.sessions.filter(({ fields }) => fields.userMetadata?.[name] === value).map(shown);
    },
    "GET /v1/sessions/ID": ({ id }) => whole(find(id)),
    "GET /v1/sessions/ID/debug": ({ id }) => ({ debuggerFullscreenUrl: find(id).liveViewUrl, pages: [] }),
    async "POST /v1/sessions/ID"({ id, body }) {
      must(body.status === "REQUEST_RELEASE", 400, "status must be REQUEST_RELEASE");
      await find(id).end();
      return shown(find(id));
    },
  };
}

function kernel(cloud) {
  const shown = ({ id, wsUrl, liveViewUrl, fields }) => ({
    session_id: id,
    name: fields.name,
    cdp_ws_url: wsUrl,
    browser_live_view_url: liveViewUrl,
  });
  const active = (key) => cloud.sessions.find(({ id, open, fields }) => open && (id === key || fields.name === key));
  const find = (key) => must(active(key), 404, "Browser not found");
  return {
    key: (headers) => headers.authorization?.replace("Bearer ", ""),
    async "POST /browsers"({ body }) {
      const { name, timeout_seconds: idle = 60 } = body;
      must(idle >= 10 && idle <= 259_200, 400, "timeout_seconds must be from 10 to 259200");
      must(!name || !active(name), 409, "An active browser has this name");
      return shown(await cloud.create(body, { endsWithClient: false }));
    },
    "GET /browsers/ID": ({ id }) => shown(find(id)),
    "DELETE /browsers/ID": ({ id }) => find(id).end(),
  };
}

/**
 * `cloud.losing` is how many of the next creates are carried out and answered with a 504. `session.cut()` resets its
 * connections, and `session.mute()` makes them go silent.
 */
export async function startCloud(t, type, { paid = true } = {}) {
  const cloud = { sessions: [], losing: 0, states: () => cloud.sessions.map(({ open }) => (open ? "open" : "ended")) };
  const routes = { browserbase, kernel }[type](cloud, { paid });
  const server = http.createServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, "http://cloud");
    const [, base, id, rest = ""] = /^(\/v1\/sessions|\/browsers)(?:\/([^/]+))?(.*)$/.exec(pathname) ?? [];
    const send = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body ?? {}));
    try {
      must(routes.key(request.headers) === CLOUD_KEY, 401, `Invalid key ${routes.key(request.headers)}`);
      const route = must(routes[`${request.method} ${base}${id ? "/ID" : ""}${rest}`], 404, "No such route");
      send(200, await route({ id, query, body: JSON.parse((await text(request)) || "{}") }));
    } catch (error) {
      send(error.status ?? 500, { message: error.message });
    }
  });
  const url = await listen(t, server);
  cloud.create = async (fields = {}, { endsWithClient } = {}) => {
    const [id, chrome, links] = [randomUUID(), launchChrome(), new Set()];
    const end = async () => ((session.open = false), (await chrome).kill());
    const session = {
      id,
      fields,
      chrome,
      links,
      endsWithClient,
      end,
      open: true,
      wsUrl: `${url.replace("http", "ws")}/${id}?token=hush`,
      liveViewUrl: `${url}/live/${id}`,
    };
    session.cut = () => links.forEach(({ client }) => client.terminate());
    session.mute = () => links.forEach((link) => (link.muted = true));
    cloud.sessions.push(session);
    await chrome;
    must(cloud.losing-- <= 0, 504, "Gateway timeout");
    return session;
  };
  new WebSocketServer({ server }).on("connection", (client, { url: path }) =>
    relay(
      client,
      cloud.sessions.find(({ id, open }) => open && path.includes(id)),
    ),
  );
  t.after(() => Promise.all(cloud.sessions.map(({ end }) => end())));
  const prefix = type.toUpperCase();
  return Object.assign(cloud, {
    browser: { type, apiKey: CLOUD_KEY, baseURL: url },
    env: { [`${prefix}_API_KEY`]: CLOUD_KEY, [`${prefix}_BASE_URL`]: url },
  });
}

async function relay(client, session) {
  if (!session) return client.terminate();
  client.pause();
  const link = { client };
  const browser = new WebSocket((await session.chrome).wsUrl, { maxPayload: 0 });
  session.links.add(link);
  browser.on("open", () => client.resume());
  browser.on("message", (data) => link.muted || client.send(String(data)));
  client.on("message", (data) => {
    if (NEEDS_DISK.test(data))
      client.send(JSON.stringify({ id: JSON.parse(data).id, error: { message: "No such path here" } }));
    else if (!link.muted) browser.send(String(data));
  });
  for (const [one, other] of [
    [client, browser],
    [browser, client],
  ])
    one.on("error", () => other.terminate()).on("close", () => other.terminate());
  client.on("close", () => session.links.delete(link) && session.endsWithClient && session.end());
}
