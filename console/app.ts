import { Hono } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { routes } from "./api/index.js";
import { mount, type ApiContext } from "./api/route.js";
import { asset, ASSETS } from "./assets.js";
import { Refusal, refusalOf } from "./refusal.js";

const PAGES = [
  "/",
  "/tasks",
  "/tasks/*",
  "/new",
  "/new/*",
  "/batches",
  "/batches/*",
  "/schedules",
  "/schedules/*",
  "/doubts",
  "/sites",
  "/workers",
];

const SHELL = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Perdure</title>
<link rel="icon" href="/icon.svg">
<link rel="stylesheet" href="/app.css">
<script type="module" src="/app.js"></script>
</head>
<body></body>
</html>`;

interface Names {
  /** The host that the console listens on, as it was given. */
  host: string;
  /** The address at which people reach the console, if it differs. */
  publicUrl?: string;
}

export function createApp(api: ApiContext, names: Names): Hono {
  const app = new Hono();
  const [self, none] = [["'self'"], ["'none'"]];
  const contentSecurityPolicy = {
    ...{ defaultSrc: none, scriptSrc: self, styleSrc: self, connectSrc: self, imgSrc: [...self, "data:"] },
    ...{ baseUri: none, formAction: none, frameAncestors: none, requireTrustedTypesFor: ["'script'"] },
  };
  app.use(
    secureHeaders({
      contentSecurityPolicy,
      referrerPolicy: "same-origin",
      xFrameOptions: "DENY",
      strictTransportSecurity: false,
    }),
  );
  app.get("/healthz", (http) => http.json({ ok: true }));
  app.get("/readyz", async (http) => {
    const obstacle = await api.client.consoleHost.obstacle();
    return obstacle ? http.json({ ok: false, error: obstacle }, 503) : http.json({ ok: true });
  });
  app.use(async (http, next) => {
    checkNames(http.req.header("host") ?? "", http.req.header("origin"), names);
    http.header("cache-control", "no-store");
    await next();
  });
  mount(app, routes, api);
  for (const [name, type] of Object.entries(ASSETS)) {
    const content = asset(name as keyof typeof ASSETS);
    app.get(`/${name}`, (http) => http.body(content, 200, { "content-type": `${type}; charset=utf-8` }));
  }
  for (const path of PAGES) app.get(path, (http) => http.html(SHELL));
  app.all("*", async (http) => {
    if (http.req.path.startsWith("/api")) await api.authenticator.admit(http, "viewer");
    throw new Refusal(404, "There is no such address.");
  });
  app.onError((error, http) => {
    const refusal = refusalOf(error);
    if (!refusal) console.error(error);
    const { status, message, details } = refusal ?? new Refusal(500, "The console failed. Its log says why.");
    if (status === 401) http.header("www-authenticate", "Bearer");
    if (details.retryAfterMs) http.header("retry-after", String(Math.ceil(details.retryAfterMs / 1000)));
    return http.json(
      { error: message, field: details.field, readings: details.readings, batch: details.batch },
      status,
    );
  });
  return app;
}

/** Another site's page must get no answer: not by a form or a script, and not by pointing its own name at this machine. */
function checkNames(host: string, origin: string | undefined, { host: own, publicUrl }: Names): void {
  const name = URL.parse(`http://${host}`)?.hostname ?? "";
  const isAddress = /^[\d.]+$|^\[/.test(name);
  if (!isAddress && !["localhost", own.toLowerCase(), publicUrl && new URL(publicUrl).hostname].includes(name))
    throw new Refusal(403, "The console does not answer to that host name. To give it one, set PERDURE_CONSOLE_URL.");
  if (origin !== undefined && origin !== `http://${host}` && origin !== publicUrl)
    throw new Refusal(
      403,
      "The console does not answer pages of another origin. Behind a proxy, set PERDURE_CONSOLE_URL.",
    );
}
