import { z } from "zod";
import { receiptsPageShape } from "../../client/sites.js";
import { nameIn, route } from "./route.js";
import * as schemas from "./schemas.js";

const reply = z.array(schemas.siteRule);

export const siteRoutes = [
  route("get", "/api/sites", {
    summary: "List the rules of all sites.",
    role: "viewer",
    reply,
    handle: ({ client }) => client.sites.list(),
  }),
  route("post", "/api/receipts-pages", {
    summary: "Name a page that lists what a site's submissions make. The answer is its site rule.",
    role: "admin",
    body: z.strictObject(receiptsPageShape),
    reply: schemas.siteRule,
    status: 201,
    handle: ({ client, caller, body: { url, ...options } }) =>
      client.sites.addReceiptsPage(url, { ...options, by: caller.name }),
  }),
  route("get", "/api/sites/{name}", {
    summary: "The rules of one site, which is named by its host or its origin.",
    role: "viewer",
    reply,
    handle: ({ client, http }) => client.sites.show(nameIn(http)),
  }),
  route("delete", "/api/sites/{name}", {
    summary: "Forget all the rules of a site. The answer lists them.",
    role: "admin",
    reply,
    handle: ({ client, http }) => client.sites.forget(nameIn(http)),
  }),
  route("delete", "/api/sites/{name}/rules/{rule}", {
    summary: "Forget one rule. The answer lists it.",
    role: "admin",
    reply,
    handle: ({ client, http }) => client.sites.forget(nameIn(http), http.req.param("rule") ?? ""),
  }),
];
