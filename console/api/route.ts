import type { Context, Hono } from "hono";
import type { z } from "zod";
import type { TaskClient } from "../../client/task-client.js";
import { clip, sizeOf } from "../../src/base/text.js";
import type { Role } from "../../src/store/tokens.js";
import type { Caller, Authenticator } from "../authenticator.js";
import { Refusal } from "../refusal.js";

const MAX_BODY_BYTES = 2 ** 20;
const MAX_UPLOAD_BYTES = 100 * 2 ** 20;

/** What every route works with. */
export interface ApiContext {
  client: TaskClient;
  authenticator: Authenticator;
  /** The agents of this process's config, which may be started whether or not a worker is up. */
  agents: string[];
  /** The folder in which a request may name files for a worker to read. */
  folder?: string;
  /** Aborts when the console stops. */
  closing: AbortSignal;
}

export interface Upload {
  name: string;
  data: Uint8Array;
}

export interface Call<Query, Body> extends ApiContext {
  http: Context;
  caller: Caller;
  /** The task's id, on a path that has one. The task is known to exist. */
  id: string;
  query: Query;
  body: Body;
  /** The files that were uploaded under a name. */
  uploads: (name: string) => Upload[];
}

export interface Route<
  Query extends z.ZodObject = z.ZodObject,
  Body extends z.ZodObject = z.ZodObject,
  Reply extends z.ZodType = z.ZodType,
> {
  method: "get" | "post" | "delete";
  /** As OpenAPI writes it: `/api/tasks/{id}`. */
  path: string;
  summary: string;
  /** The lowest role that may call the route. */
  role: Role | "anyone";
  query?: Query;
  body?: Body;
  /** The request may be a form, with the body as JSON in `options`. These are the names of its files, with what each is. */
  uploads?: Record<string, string>;
  /** A schema for JSON, or else the media type. */
  reply: Reply | string;
  /** @default 200 */
  status?: 201;
  handle(call: Call<z.output<Query>, z.output<Body>>): Promise<z.input<Reply> | Response>;
}

/** Ties a handler's types to its schemas. */
export function route<Query extends z.ZodObject, Body extends z.ZodObject, Reply extends z.ZodType>(
  method: Route["method"],
  path: string,
  definition: Omit<Route<Query, Body, Reply>, "method" | "path">,
): Route {
  return { method, path, ...definition };
}

/** The name of the batch or the schedule in the path. */
export const nameIn = ({ req }: Context): string => req.param("name") ?? "";

const NOBODY: Caller = { name: "", role: "viewer", digest: "" };

export function mount(app: Hono, routes: Route[], api: ApiContext): void {
  for (const each of routes) {
    app.on(each.method, each.path.replace(/\{(\w+)\}/g, ":$1"), async (http) => {
      const caller = each.role === "anyone" ? NOBODY : await api.authenticator.admit(http, each.role);
      const query = each.query ? parsed(each.query, http.req.query()) : {};
      const isForm = each.uploads && /^multipart\//i.test(http.req.header("content-type") ?? "");
      const { text, files } = isForm
        ? await formOf(http, Object.keys(each.uploads ?? {}))
        : { text: each.body ? (await bytesOf(http, MAX_BODY_BYTES)).toString() : "", files: [] };
      const uploads = (name: string) => files.flatMap(([part, file]) => (part === name ? file : []));
      const body = each.body ? parsed(each.body, jsonIn(text)) : {};
      const id = http.req.param("id");
      if (id !== undefined) await api.client.claimOf(id);
      const reply = await each.handle({ ...api, http, caller, id: id ?? "", query, body, uploads });
      // The schema also takes out whatever it does not name.
      return reply instanceof Response || typeof each.reply === "string"
        ? (reply as Response)
        : http.json(each.reply.parse(reply) as object, each.status ?? 200);
    });
  }
}

async function bytesOf(
  { req }: Context,
  limit: number,
  refusal = `A body may have ${sizeOf(limit)}.`,
): Promise<Buffer<ArrayBuffer>> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  // A client that is cut off as it sends gets no answer, so what is too large is read on for a while, and dropped.
  for await (const chunk of (req.raw.body ?? []) as AsyncIterable<Uint8Array>) {
    if ((bytes += chunk.length) <= limit) chunks.push(chunk);
    else if (bytes > limit + MAX_BODY_BYTES * 32) break;
  }
  if (bytes > limit) throw new Refusal(413, refusal);
  return Buffer.concat(chunks);
}

async function formOf(http: Context, names: string[]): Promise<{ text: string; files: [part: string, Upload][] }> {
  const tooLarge = `The files may have ${sizeOf(MAX_UPLOAD_BYTES)} in all, and the options ${sizeOf(MAX_BODY_BYTES)}.`;
  const headers = { "content-type": http.req.header("content-type") ?? "" };
  const form = await new Response(await bytesOf(http, MAX_UPLOAD_BYTES + MAX_BODY_BYTES, tooLarge), { headers })
    .formData()
    .catch(() => Promise.reject(new Refusal(400, "The body is not multipart/form-data.")));
  const options = form.get("options") ?? "";
  const text = typeof options === "string" ? options : await options.text();
  if (text.length > MAX_BODY_BYTES) throw new Refusal(413, tooLarge);
  const files: [string, Upload][] = [];
  for (const [field, file] of form) {
    if (field === "options") continue;
    if (typeof file === "string" || !names.includes(field))
      throw new Refusal(400, `${clip(field, 100)}: The form takes options, and files under: ${names.join(", ")}.`, {
        field,
      });
    files.push([field, { name: file.name, data: new Uint8Array(await file.arrayBuffer()) }]);
  }
  return { text, files };
}

function jsonIn(text: string): unknown {
  try {
    return text.trim() === "" ? {} : JSON.parse(text);
  } catch {
    throw new Refusal(400, "The body is not JSON.");
  }
}

function parsed(schema: z.ZodObject, given: unknown): Record<string, unknown> {
  const { data, error } = schema.safeParse(given);
  if (data) return data;
  const [issue] = error.issues;
  const field = [...(issue?.path ?? []), ...(issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [])]
    .join(".")
    .slice(0, 200);
  throw new Refusal(400, `${field || "The body"}: ${issue?.message.slice(0, 300)}`, { field: field || undefined });
}
