import { batchCalls, membersOf, parsedJson, type Sent } from "../request-operations.js";
import { fateOf, UNKNOWN, type Part, type Rpc } from "./parts.js";
import { reasonIn, reasonInJson } from "./reasons.js";

/** An OData `$batch`, as JSON or as multipart. What became of its GETs does not count. */
export function odataBatch(sent: Sent): Rpc | undefined {
  const calls = batchCalls(sent);
  if (!calls) return undefined;
  const { requests } = membersOf(parsedJson(sent.body));
  if (Array.isArray(requests)) {
    const ids = requests.filter((_, index) => calls[index] !== null).map((each) => String(membersOf(each).id));
    return { partsOf: (body) => jsonParts(ids, body) };
  }
  const changes = sectionsOf(sent.body).map(
    (body) => batchCalls({ ...sent, body })?.every((call) => call === null) !== true,
  );
  return { partsOf: (body) => multipartParts(changes, body) };
}

function jsonParts(ids: string[], body: string): Part[] {
  const { responses, error } = membersOf(parsedJson(body));
  if (!Array.isArray(responses)) return error ? [{ fate: "unknown", reason: reasonInJson(error) }] : [];
  const byId = new Map(responses.map(membersOf).map((response) => [String(response.id), response]));
  return ids.map((id) => {
    const { status, body } = byId.get(id) ?? {};
    if (status === undefined) return UNKNOWN;
    const fate = fateOf(Number(status));
    return fate === "done" ? { fate } : { fate, reason: reasonInJson(body) };
  });
}

/** @param changes for each request or change set, in order, whether it changes anything */
function multipartParts(changes: boolean[], body: string): Part[] {
  const answers = sectionsOf(body).map((section) => {
    const inner = sectionsOf(section);
    return (inner.length > 0 ? inner : [section]).map(partOf);
  });
  if (answers.length === 0) return jsonParts([], body);
  // A service stops at the first request that fails, and does not answer the rest.
  const hasStopped = answers.at(-1)?.every(({ fate }) => fate === "refused");
  const rest = hasStopped ? (answers.at(-1) ?? []) : [UNKNOWN];
  return changes.flatMap((isChange, index) => (isChange ? (answers[index] ?? rest) : []));
}

function partOf(section: string): Part {
  const line = /^HTTP\/\d(?:\.\d)? (\d{3})/m.exec(section);
  if (!line) return UNKNOWN;
  const fate = fateOf(Number(line[1]));
  const [, ...content] = section.slice(line.index).split(/\r?\n\r?\n/);
  return fate === "done" ? { fate } : { fate, reason: reasonIn(content.join("\n")) };
}

/** The parts of a multipart body, whose first line that begins with two hyphens is its boundary. */
function sectionsOf(body: string): string[] {
  const boundary = /^--\S.*/m.exec(body)?.[0].trimEnd();
  const sections: string[][] = [];
  for (const line of boundary ? body.split("\n") : []) {
    if (line.trimEnd() === `${boundary}--`) break;
    if (line.trimEnd() === boundary) sections.push([]);
    else sections.at(-1)?.push(line);
  }
  return sections.map((lines) => lines.join("\n"));
}
