import { z } from "zod";
import { PageError } from "../browser/cdp/errors.js";
import { expectationOf, EXPECTATIONS, expectationSchema, locationOf, waitUntil } from "./expectations.js";
import type { Handler } from "./handler.js";
import { tabTool } from "./tool.js";

export const MAX_WAIT_MS = 30_000;
export const USUAL_WAIT_MS = 2000;

export const waitArgument = z.int().min(0).max(MAX_WAIT_MS).optional();
export const pollArgument = z.int().min(10).max(5000).optional();

export const browserWaitFor = tabTool({
  name: "browser_wait_for",
  description: `Wait until something is true of the page, such as the end of a slow job. ${EXPECTATIONS}`,
  effect: "read",
  shape: () => ({
    expect: expectationSchema,
    timeout_ms: waitArgument.describe(`Default ${USUAL_WAIT_MS}.`),
    poll_ms: pollArgument,
  }),
  toAction: ({ expect, timeout_ms: timeoutMs, poll_ms: pollMs }) => ({
    type: "waitFor",
    expect: expectationOf(expect),
    timeoutMs,
    pollMs,
  }),
});

export const waitFor: Handler<"waitFor"> = async ({ expect, timeoutMs = USUAL_WAIT_MS, pollMs }, { tabs, settle }) => {
  const truth = await waitUntil(expect, tabs, await locationOf(tabs), {
    deadline: tabs.gate.now() + timeoutMs,
    pollMs,
  });
  await settle(performance.now());
  if (truth) return "It is so now.";
  throw new PageError(
    truth === false ? `It was still not so after ${timeoutMs} ms.` : "The page cannot tell whether it is so.",
  );
};

export const wait: Handler<"wait"> = async ({ ms }, { tabs, settle }) => {
  await tabs.changes.until(() => tabs.fault !== undefined, ms);
  await settle(performance.now());
  return `Waited ${ms} ms.`;
};
