import { membersOf, parsedJson } from "../request-operations.js";
import { DONE, fateOfCode, UNKNOWN, type Part, type Rpc } from "./parts.js";
import { reasonInJson } from "./reasons.js";

/** JSON-RPC 1 and 2, single or in a batch. An answer counts only if it has the id of a call. */
export function jsonRpc(request: unknown): Rpc | undefined {
  const calls = [request].flat().map(membersOf);
  const isCall = ({ method, jsonrpc, params, id }: Record<string, unknown>) =>
    typeof method === "string" && (jsonrpc !== undefined || (params !== undefined && id !== undefined));
  if (calls.length === 0 || !calls.every(isCall)) return undefined;
  const ids = calls.map(({ id }) => keyOf(id));
  return {
    partsOf(body) {
      const json = parsedJson(body);
      const whole = membersOf(json);
      // The server could not make out the request, and so knows no id.
      if (whole.id === null && whole.error) return [partOf(whole)];
      const answers = new Map<string, Part[]>();
      for (const answer of [json]
        .flat()
        .map(membersOf)
        .filter(({ id }) => id !== undefined)) {
        const id = keyOf(answer.id);
        if (!answers.has(id)) answers.set(id, []);
        answers.get(id)?.push(partOf(answer));
      }
      const parts = ids.map((id) => answers.get(id)?.shift());
      const strays = [...answers.values()].flat();
      const failed = [...parts, ...(answers.get("null") ?? [])].some((part) => part && part.fate !== "done");
      // A notification gets no answer, which matters only beside a call that has failed.
      return failed ? [...parts.map((part) => part ?? UNKNOWN), ...strays] : parts.flatMap((part) => part ?? []);
    },
  };
}

/** Some servers give a number back as a string. */
const keyOf = (id: unknown) => (typeof id === "string" ? id : JSON.stringify(id));

function partOf({ error, result }: Record<string, unknown>): Part {
  if (!error) return DONE;
  const { fate, reason } = Array.isArray(error)
    ? trytonError(error)
    : { fate: fateOfCode(membersOf(error).code), reason: reasonInJson(error) };
  return { fate: result === undefined || result === null ? fate : "unknown", reason };
}

/** Tryton gives an error that it meant as its class and arguments, and a crash as its message and traceback. */
function trytonError([first, second]: unknown[]): Part {
  if (typeof second === "string") return { fate: "unknown", reason: reasonInJson(first) };
  const texts = [second].flat().filter((each) => typeof each === "string");
  return { fate: "refused", reason: reasonInJson(texts) || reasonInJson(first) };
}
