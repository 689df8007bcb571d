import { z } from "zod";
import { asPageContent, clip } from "../base/text.js";
import { CdpError, PageError, unlessChanged } from "../browser/cdp/errors.js";
import type { Subject } from "../browser/in-page/subject.js";
import { requirePlaywright, runPlaywright, type ScriptReport } from "../browser/playwright/run-script.js";
import { within } from "../system/change-notifier.js";
import type { ActionContext, Handler } from "./handler.js";
import { TEXT_PAGE } from "./page-content.js";
import { tabTool, tool, type ToolFactory } from "./tool.js";

const EVALUATE_TIMEOUT_MS = 10_000;

const codeArgument = z.string().min(1).max(50_000);
const subjectOf = (code: string): Subject => ({ control: "a script", text: code });

export const browserEvaluate = tabTool({
  name: "browser_evaluate",
  description:
    "Run JavaScript in the page, and get the value of its last expression as JSON. It may await, for 10 seconds. " +
    "Use it to read or to compute. To change anything, use the page's controls, as a person would.",
  effect: "script",
  shape: () => ({ code: codeArgument }),
  toAction: ({ code }) => ({ type: "evaluate", code }),
});

export const evaluate: Handler<"evaluate"> = async ({ code }, context) => {
  let text = "The script opened a dialog, and waits for its answer.";
  await context.perform(subjectOf(code), async () => (text = await valueOf(code, context)));
  return text;
};

async function valueOf(code: string, { tab }: ActionContext): Promise<string> {
  const how = { replMode: true, awaitPromise: true, userGesture: true, objectGroup: "perdure-script" };
  const run = async () => {
    const send = (expression: string) =>
      tab.send("Runtime.evaluate", { expression, ...how, timeout: EVALUATE_TIMEOUT_MS });
    let first = await send(code);
    // Retry as a function body. This is safe: an error with no stack means that the script never ran.
    const { exception, stackTrace } = first.exceptionDetails ?? {};
    if (exception?.description === "SyntaxError: Illegal return statement" && !stackTrace) {
      first = await send(`(async () => {\n${code}\n})()`);
    }
    const { objectId } = first.result;
    if (first.exceptionDetails || !objectId) return first;
    return tab.send("Runtime.callFunctionOn", {
      objectId,
      functionDeclaration: RESOLVE,
      arguments: [{ value: IS_FUNCTION.test(code) }],
      awaitPromise: true,
      returnByValue: true,
    });
  };
  const answer = await within(EVALUATE_TIMEOUT_MS, run()).catch((error: unknown) => {
    if (error instanceof CdpError && error.message.includes("terminated")) return undefined;
    throw error;
  });
  // The call's own timeout does not stop a loop that began after an await.
  if (!answer) await tab.interrupt();
  await unlessChanged(tab.send("Runtime.releaseObjectGroup", { objectGroup: how.objectGroup }));
  if (!answer)
    throw new PageError(
      `The script was not done after ${EVALUATE_TIMEOUT_MS / 1000} seconds. What it began may go on.`,
    );
  const { result, exceptionDetails: thrown } = answer;
  if (thrown) {
    const message = thrown.exception?.description ?? JSON.stringify(thrown.exception?.value ?? thrown.text);
    throw new PageError(`The script threw:\n${asPageContent(clip(message, 1000))}`);
  }
  const json = result.unserializableValue ?? (result.value === undefined ? "undefined" : JSON.stringify(result.value));
  return asPageContent(clip(json, TEXT_PAGE));
}

/** Code that is only a function literal. A function read from the page, such as a handler, must not be called. */
const IS_FUNCTION = /^\s*(async\s+)?(function\s*\(\s*\)|\(\s*\)\s*=>)/;

/** Calls a function literal, awaits a promise, and turns an element into its HTML. */
const RESOLVE = `async function (call) {
  const value = await (typeof this === "function" ? (call ? this() : String(this)) : this);
  const json = JSON.stringify(value, (_, each) => {
    if (each instanceof Element) return each.outerHTML;
    if (each instanceof NodeList || each instanceof HTMLCollection || each instanceof Set) return [...each];
    return each instanceof Map ? Object.fromEntries(each) : typeof each === "bigint" ? String(each) : each;
  });
  return json?.length > ${TEXT_PAGE} ? json.slice(0, ${TEXT_PAGE}) : json && JSON.parse(json);
}`;

const playwrightExecute = tool({
  name: "playwright_execute",
  description:
    "Run Playwright code, as the body of an async function with page, context and browser in scope. " +
    "You get what it returns and what it logs.",
  effect: "script",
  shape: () => ({ code: codeArgument, timeout_sec: z.number().min(1).max(300).optional().describe("Default 60.") }),
  toAction: ({ code, timeout_sec: seconds = 60 }) => ({ type: "playwright", code, timeoutMs: seconds * 1000 }),
});

export const playwrightTool: ToolFactory = (options) => {
  requirePlaywright();
  return playwrightExecute(options);
};

export const playwright: Handler<"playwright"> = async ({ code, timeoutMs }, { tabs, perform }) => {
  let report: ScriptReport = {};
  await perform(subjectOf(code), async () => (report = await runPlaywright(code, tabs, timeoutMs)), { unseen: true });
  const parts = (["result", "stdout", "stderr", "error"] as const).filter((part) => report[part]);
  const text = parts.map((part) => `${part}: ${clip(report[part] ?? "", TEXT_PAGE)}`).join("\n");
  return { ok: !report.error, text: text ? asPageContent(text) : "The script ran, and returned nothing." };
};
