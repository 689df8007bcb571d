import type { Sent } from "../request-operations.js";
import { at, parseMarkup, textOf, type Element } from "./markup.js";
import { DONE, fateOfCode, type Part, type Rpc } from "./parts.js";

/** The faults that blame the message. SOAP 1.1 refines a code after a dot, as in `Client.Authentication`. */
const SENDERS_FAULT = /^([^:]*:)?(Client|Sender|VersionMismatch|MustUnderstand|DataEncodingUnknown)(\.|$)/;

/** SOAP 1.1 and 1.2. */
export function soap({ fields }: Sent): Rpc | undefined {
  if (!fields.some(({ name }) => name.startsWith("Envelope.Body"))) return undefined;
  return {
    refusesBy500: true,
    partsOf: (body) =>
      at(parseMarkup(body, true), "Envelope", "Body", "Fault").map((fault) => {
        const code = textOf([...at(fault, "faultcode"), ...at(fault, "Code", "Value")]).trim();
        const reason = textOf([...at(fault, "faultstring"), ...at(fault, "Reason", "Text").slice(0, 1)]);
        return { fate: SENDERS_FAULT.test(code) ? "refused" : "unknown", reason };
      }),
  };
}

export function xmlRpc({ fields }: Sent): Rpc | undefined {
  const method = fields.find(({ name }) => name === "methodCall.methodName")?.value;
  if (method === undefined) return undefined;
  const isBatch = method === "system.multicall";
  return {
    partsOf(body) {
      const answer = parseMarkup(body, true);
      const faults = at(answer, "methodResponse", "fault", "value", "struct").map(faultOf);
      if (!isBatch || faults.length > 0) return faults;
      // Each result of a batch is an array, and each failure is a struct.
      const results = at(answer, "methodResponse", "params", "param", "value", "array", "data", "value");
      return results.map((result) => at(result, "struct").map(faultOf)[0] ?? DONE);
    },
  };
}

function faultOf(struct: Element): Part {
  const member = (name: string) =>
    textOf(at(struct, "member").flatMap((each) => (textOf(at(each, "name")).trim() === name ? at(each, "value") : [])));
  return { fate: fateOfCode(member("faultCode")), reason: member("faultString") };
}
