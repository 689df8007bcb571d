import type OpenAI from "openai";
import { resultText, spokenText, type AssistantTurn } from "./adapter.js";
import { contentOf, dataUrlOf, type ShownTurn } from "./shown-turns.js";

type Item = OpenAI.Responses.ResponseInputItem;

/** A grey square. A computer call must be answered with an image, even when there is no screenshot. */
const NO_SCREENSHOT =
  "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAFA3PEY8MlBGQUZaVVBfeMiCeG5uePWvuZHI////////////////////////////////////////////////////wAALCAAgACABAREA/8QAFAABAAAAAAAAAAAAAAAAAAAAAP/EABQQAQAAAAAAAAAAAAAAAAAAAAD/2gAIAQEAAD8AAAAAAP/Z";

/**
 * @param kind the computer tool that the request declares
 * @param declared the declarations of the deferred tools among `names`
 */
export function itemsOf(
  turns: (ShownTurn | AssistantTurn)[],
  kind: string | undefined,
  declared: (names: string[]) => OpenAI.Responses.Tool[],
): Item[] {
  let previous: Item[] = [];
  const additions = ({ results }: ShownTurn): Item[] => {
    const tools = declared(results.flatMap(({ adds = [] }) => adds));
    return tools.length > 0 ? [{ type: "additional_tools", role: "developer", tools }] : [];
  };
  const items = turns.flatMap((turn) =>
    turn.role === "user"
      ? userItems(turn, previous, kind).toSpliced(-1, 0, ...additions(turn))
      : (previous = assistantItems(turn, kind)),
  );
  return kind === "computer" || kind === "computer_use_preview" ? forComputer(items, kind) : items;
}

/** With its computer tool, OpenAI reportedly refuses a second image in a message and an empty list of checks. */
function forComputer(items: Item[], kind: string): Item[] {
  const partsOf = (item: Item) =>
    "role" in item && item.role === "user" && Array.isArray(item.content) ? item.content : [];
  const old = new Set(
    items
      .flatMap(partsOf)
      .filter(({ type }) => type === "input_image")
      .slice(0, -1),
  );
  return items.map((item) => {
    if (partsOf(item).length > 0) return { ...item, content: partsOf(item).filter((part) => !old.has(part)) } as Item;
    const unchecked = kind === "computer" && item.type === "computer_call" && !item.pending_safety_checks?.length;
    return unchecked ? ({ ...item, pending_safety_checks: undefined } as object as Item) : item;
  });
}

function assistantItems(turn: AssistantTurn, kind: string | undefined): Item[] {
  const own = (turn.native?.items ?? []) as Item[];
  if (own.length > 0 && (kind || !own.some(({ type }) => type === "computer_call"))) {
    const isUnsealed = (item: Item) => item.type === "reasoning" && !item.encrypted_content;
    // With `store: false`, reasoning that has no content cannot be sent back, nor can the ids that point to it.
    return own.some(isUnsealed)
      ? own.filter((item) => !isUnsealed(item)).map((item) => ({ ...item, id: undefined }) as Item)
      : own;
  }
  const content = spokenText(turn);
  return [
    ...(content ? [{ role: "assistant", content } as const] : []),
    ...turn.calls.map(({ id, name, input }): Item => ({
      type: "function_call",
      call_id: id,
      name,
      arguments: JSON.stringify(input),
    })),
  ];
}

function userItems(turn: ShownTurn, previous: Item[], kind: string | undefined): Item[] {
  const computerCalls = previous.filter((item) => item.type === "computer_call");
  const notes: string[] = [];
  const outputs = turn.results.map((result): Item => {
    const { id } = result.call;
    const call = computerCalls.find(({ call_id: each }) => each === id);
    if (!call) return { type: "function_call_output", call_id: id, output: resultText(result) };
    // A computer call's output cannot hold text.
    notes.push(`Your computer call: ${resultText(result)}`);
    const output = { type: "computer_screenshot", image_url: dataUrlOf(turn.screenshot ?? NO_SCREENSHOT) } as const;
    return {
      type: "computer_call_output",
      call_id: id,
      output: { ...output, ...(kind === "computer" && { detail: "original" }) },
      ...(result.approved && { acknowledged_safety_checks: call.pending_safety_checks }),
    };
  });
  const rest = notes.length > 0 ? { ...turn, text: [...notes, turn.text].join("\n\n"), screenshot: undefined } : turn;
  const content = contentOf(rest).map((part): OpenAI.Responses.ResponseInputContent => {
    return "text" in part
      ? { type: "input_text", ...part }
      : { type: "input_image", image_url: dataUrlOf(part.image), detail: "high" };
  });
  return [...outputs, { role: "user", content }];
}
