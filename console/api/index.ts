import { createRequire } from "node:module";
import { z } from "zod";
import { createDocument, type ZodOpenApiOperationObject, type ZodOpenApiPathsObject } from "zod-openapi";
import { batchRoutes } from "./batches.js";
import { doubtRoutes } from "./doubts.js";
import { eventRoute } from "./events.js";
import { limitRoutes } from "./limits.js";
import { requestRoutes } from "./requests.js";
import { route, type Route } from "./route.js";
import { scheduleRoutes } from "./schedules.js";
import * as schemas from "./schemas.js";
import { siteRoutes } from "./sites.js";
import { takeoverRoutes } from "./takeover.js";
import { taskRoutes } from "./tasks.js";

export const routes: Route[] = [
  ...taskRoutes,
  eventRoute,
  ...requestRoutes,
  ...doubtRoutes,
  ...takeoverRoutes,
  ...batchRoutes,
  ...scheduleRoutes,
  ...siteRoutes,
  ...limitRoutes,
  route("post", "/api/session", {
    summary: "Exchange a token for the page's cookie.",
    role: "anyone",
    body: z.strictObject({ token: z.string().max(1000) }),
    reply: schemas.caller,
    handle: ({ authenticator, http, body }) => authenticator.signIn(http, body.token),
  }),
  route("get", "/api/session", {
    summary: "Who is calling.",
    role: "viewer",
    reply: schemas.caller,
    handle: async ({ caller }) => caller,
  }),
  route("delete", "/api/session", {
    summary: "Sign out. The cookie is void from then on, and so is any copy of it.",
    role: "viewer",
    reply: schemas.done,
    handle: ({ authenticator, http, caller }) => authenticator.signOut(http, caller).then(() => ({ ok: true })),
  }),
  route("get", "/api/openapi.json", {
    summary: "This document.",
    role: "viewer",
    reply: "application/json",
    handle: async ({ http }) => http.json(openApi()),
  }),
];

function openApi(): object {
  const { version } = createRequire(import.meta.url)("perdure/package.json") as { version: string };
  const paths: ZodOpenApiPathsObject = {};
  for (const each of routes) paths[each.path] = { ...paths[each.path], [each.method]: operationOf(each) };
  return createDocument({
    openapi: "3.1.0",
    info: { title: "Perdure", version },
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    security: [{ token: [] }],
    paths,
  });
}

function operationOf(of: Route): ZodOpenApiOperationObject {
  const { path, summary, role, query, body, uploads, reply, status = 200 } = of;
  const json = (schema: z.ZodType) => ({ "application/json": { schema } });
  const files = z.array(z.string().meta({ format: "binary" })).optional();
  const form = (options: z.ZodType) => ({
    "multipart/form-data": {
      schema: z.object({
        ...Object.fromEntries(Object.entries(uploads ?? {}).map(([name, what]) => [name, files.describe(what)])),
        options,
      }),
      encoding: { options: { contentType: "application/json" } },
    },
  });
  const parts = [...path.matchAll(/\{(\w+)\}/g)].map(([, name = ""]) => [name, z.string()] as const);
  return {
    summary,
    ...(role === "anyone" ? { security: [] } : { description: `It needs the role ${role}.` }),
    requestParams: { path: z.object(Object.fromEntries(parts)), ...(query && { query }) },
    ...(body && { requestBody: { required: true, content: { ...json(body), ...(uploads && form(body)) } } }),
    responses: {
      [status]: { description: "Done.", content: typeof reply === "string" ? { [reply]: {} } : json(reply) },
      default: { description: "Refused, with the reason.", content: json(schemas.problem) },
    },
  };
}
