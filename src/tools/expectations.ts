import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { oneLine } from "../base/text.js";
import { PageError, StaleRefError, unlessChanged } from "../browser/cdp/errors.js";
import type { TabGroup } from "../browser/context/tab-group.js";
import { inEachFrame, textsOf } from "../browser/page/page-reading.js";
import { allOf, anyOf, type Condition, type Expectation, type Truth } from "../loop/expectations.js";
import { refArgument } from "./tool.js";

const words = z.string().min(1).max(2000).optional();
const flag = z.boolean().optional();

// One flat object, since several providers refuse or mangle a union of five.
const conditionShape = {
  type: z.enum(["text", "role_name", "ref", "url", "title"]),
  text: words,
  role: words,
  name: words,
  exists: flag,
  ref: refArgument.optional(),
  value: z.string().optional(),
  checked: flag,
  selected: flag,
  expanded: flag,
  equals: z.string().optional(),
  contains: words,
  changed: flag,
};
const conditions = z.array(z.strictObject(conditionShape)).min(1).max(10).optional();

export const expectationSchema = z.strictObject({
  ...conditionShape,
  type: conditionShape.type.optional(),
  all: conditions,
  any: conditions,
});

export const EXPECTATIONS =
  "An expectation has a type and its fields: text (text, exists), role_name (exact role and name, exists), " +
  "ref (ref, and value, checked, selected or expanded), url or title (equals, contains, changed). " +
  "Or it is a list of those, under all or any.";

const PLACE = { needs: ["equals", "contains", "changed"], allows: [] };
const FIELDS: Record<Condition["type"], { needs: string[]; allows: string[] }> = {
  text: { needs: ["text"], allows: ["exists"] },
  role_name: { needs: ["role", "name"], allows: ["exists"] },
  ref: { needs: ["value", "checked", "selected", "expanded"], allows: ["ref"] },
  url: PLACE,
  title: PLACE,
};

export function expectationOf({ all, any, ...own }: z.output<typeof expectationSchema>): Expectation {
  if (!all && !any) return conditionOf(own);
  if ((all && any) || Object.keys(own).length > 0) throw new PageError("An expectation has one of type, all and any.");
  return all ? { all: all.map(conditionOf) } : { any: (any ?? []).map(conditionOf) };
}

function conditionOf({ type, ...fields }: { type?: Condition["type"]; ref?: string }): Condition {
  if (!type) throw new PageError(`The expectation has no type. ${EXPECTATIONS}`);
  const { needs, allows } = FIELDS[type];
  const given = Object.keys(fields);
  const whole = given.some((field) => needs.includes(field)) && (type !== "ref" || fields.ref !== undefined);
  if (whole && given.every((field) => needs.includes(field) || allows.includes(field)))
    return { type, ...fields } as Condition;
  throw new PageError(
    `An expectation of type ${type} cannot be made of ${given.join(", ") || "nothing"}. ${EXPECTATIONS}`,
  );
}

/** What `changed` compares with. */
export interface PageLocation {
  url: string;
  title: string | undefined;
}

export async function locationOf(tabs: TabGroup): Promise<PageLocation> {
  const { tab } = await tabs.active();
  const title = await unlessChanged(tab.frames.main.call("title"));
  return { url: tabs.keyring.redact(tab.url()), title: title && tabs.keyring.redact(title) };
}

export async function holds(expectation: Expectation, tabs: TabGroup, start: PageLocation): Promise<Truth> {
  if ("type" in expectation) return unlessChanged(check(expectation, tabs, start));
  const truths: Truth[] = [];
  for (const each of "all" in expectation ? expectation.all : expectation.any)
    truths.push(await holds(each, tabs, start));
  return "all" in expectation ? allOf(truths) : anyOf(truths);
}

export interface Polling {
  /** By the gate's clock. */
  deadline: number;
  pollMs: number | undefined;
}

/** Polls until the expectation holds, the deadline passes, or a dialog opens. */
export async function waitUntil(
  expectation: Expectation,
  tabs: TabGroup,
  start: PageLocation,
  { deadline, pollMs = 50 }: Polling,
): Promise<Truth> {
  for (;;) {
    const truth = await holds(expectation, tabs, start);
    const left = deadline - tabs.gate.now();
    if (truth || left <= 0 || (await tabs.active()).tab.dialog) return truth;
    await sleep(Math.min(pollMs, left));
  }
}

/** Checks only redacted text, or the model could guess a secret by asking. */
async function check(condition: Condition, tabs: TabGroup, start: PageLocation): Promise<Truth> {
  const { frames } = (await tabs.active()).tab;
  const found = (anywhere: boolean, complete: boolean, wanted = true) =>
    anywhere || complete ? anywhere === wanted : undefined;
  if (condition.type === "text") {
    const { values, complete } = await textsOf(frames);
    const wanted = oneLine(condition.text).toLowerCase();
    const anywhere = values.some((text) => oneLine(tabs.keyring.redact(text)).toLowerCase().includes(wanted));
    return found(anywhere, complete, condition.exists);
  }
  if (condition.type === "role_name") {
    const { role = "", name = "", exists } = condition;
    const { values, complete } = await inEachFrame(frames, (frame) => frame.call("hasElement", role, name));
    return found(values.includes(true), complete, exists);
  }
  if (condition.type === "ref") {
    try {
      const state = await frames.of(condition.ref).call("stateOf", condition.ref);
      const asked = (["value", "checked", "selected", "expanded"] as const).filter(
        (part) => condition[part] !== undefined,
      );
      return allOf(asked.map((part) => (state[part] === undefined ? undefined : state[part] === condition[part])));
    } catch (error) {
      if (error instanceof StaleRefError) return undefined;
      throw error;
    }
  }
  const { type, equals, contains, changed } = condition;
  const [now, before] = [(await locationOf(tabs))[type], start[type]];
  if (now === undefined) return undefined;
  return allOf([
    equals === undefined || now === equals,
    contains === undefined || now.includes(contains),
    changed === undefined || (before === undefined ? undefined : (now !== before) === changed),
  ]);
}
