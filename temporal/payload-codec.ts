// Encrypts all that a workflow's history holds of a task. Only a holder of the store's key can make such a payload, so
// the seal also proves who sent it.
import type { Payload, PayloadCodec, SerializationContext } from "@temporalio/common";
import { CAPTION } from "../src/loop/captions.js";
import { ORIGIN, type Origin } from "../src/loop/origin.js";
import { StoreError } from "../src/store/backend.js";
import { WrongKeyError, type Cipher } from "../src/store/cipher.js";
import { LOOP_VERSION, markerOf } from "../workflows/loop-version.js";

const SEALED = Buffer.from("binary/perdure-1");
const JSON_PLAIN = Buffer.from("json/plain");
/** What the server itself gives as the details of an activity that is cancelled before any worker has taken it. */
const NEVER_STARTED = Buffer.from('"ACTIVITY_ID_NOT_STARTED"');
const QUOTE = 0x22;
const NAME = "workflow payload";
/** In a sealed payload's own metadata: the id of the workflow that it is a message to. Empty if it is to none. */
const ADDRESSEE = "perdure-to";
/** The one key of the JSON in which a client without this codec can carry a sealed payload. */
const WRAPPER = "perdureSealed";

type JsonObject = Record<string, unknown>;

/** For clients, and for workers of the user's own. What they send to a workflow is sealed for that workflow alone. */
export function clientCodec(cipher: Cipher): PayloadCodec {
  const decode = (payload: Payload): Payload => {
    if (has(payload, SEALED)) return open(payload.data ?? Buffer.of(), cipher);
    // The user's own workflows may take payloads in the clear. Those must not pass for a task's.
    const value = objectIn(payload);
    return value && ORIGIN in value ? withOrigin(value, "plain") : payload;
  };
  return {
    encode: async (payloads, context) => {
      const addressee = context && (context.type === "workflow" ? context.workflowId : "");
      return payloads.map((payload) => seal(payload, addressee, cipher));
    },
    decode: async (payloads) => payloads.map(decode),
  };
}

/** For Perdure's workers. Each argument of a workflow is marked with its `Origin`, and an activity takes only what is sealed. */
export function workerCodec(cipher: Cipher): PayloadCodec {
  const decode = (payload: Payload, context: SerializationContext | undefined): Payload => {
    if (context?.type === "workflow") return marked(payload, context.workflowId, cipher);
    if (has(payload, SEALED)) return open(payload.data ?? Buffer.of(), cipher);
    if (has(payload, JSON_PLAIN) && NEVER_STARTED.equals(payload.data ?? Buffer.of())) return payload;
    throw new Error("An activity's input or result is not sealed with the store's key.");
  };
  return {
    encode: async (payloads) => payloads.map((payload) => seal(payload, "", cipher)),
    decode: async (payloads, context) => payloads.map((payload) => decode(payload, context)),
  };
}

/** A signal's argument, sealed for one task, as JSON that any Temporal client can send. */
export function sealedJson(argument: object, task: string, cipher: Cipher): string {
  const { data } = seal(jsonPayload(argument), task, cipher);
  return JSON.stringify({ [WRAPPER]: Buffer.from(data ?? []).toString("base64url") });
}

/** A signal's argument as the task's workflow will see it. */
export function argumentIn(payload: Payload, task: string, cipher: Cipher): JsonObject | undefined {
  return objectIn(marked(payload, task, cipher));
}

/** Any payload of a task's history, as the task's workflow saw it. */
export function valueIn(payload: Payload, task: string, cipher: Cipher): unknown {
  const opened = marked(payload, task, cipher);
  return has(opened, JSON_PLAIN) ? JSON.parse(new TextDecoder().decode(opened.data ?? undefined)) : undefined;
}

/** A signal's argument that the workflow code of every older loop fails to read, and so can never get past. */
export function forThisLoopOnly(argument: object, task: string, cipher: Cipher): Payload {
  return seal({ ...jsonPayload(argument), metadata: { encoding: loopEncoding(LOOP_VERSION) } }, task, cipher);
}

const loopEncoding = (version: number) => Buffer.from(`json/perdure-${markerOf(version)}`);
const LOOP_ENCODINGS = Array.from({ length: LOOP_VERSION }, (_, index) => loopEncoding(index + 1));

function marked(payload: Payload, workflowId: string, cipher: Cipher): Payload {
  const plain = objectIn(payload);
  const wrapped = typeof plain?.[WRAPPER] === "string" ? Buffer.from(plain[WRAPPER], "base64url") : undefined;
  const sealed = has(payload, SEALED) ? Buffer.from(payload.data ?? []) : wrapped;
  if (!sealed) return withOrigin(plain ?? {}, "plain");
  try {
    const opened = open(sealed, cipher);
    const isForThisLoop = LOOP_ENCODINGS.some((encoding) => has(opened, encoding));
    const value = objectIn(isForThisLoop ? { ...opened, metadata: { encoding: JSON_PLAIN } } : opened);
    // Release 0.1 named no addressee.
    const addressee = Buffer.from(opened.metadata?.[ADDRESSEE] ?? Buffer.from(workflowId)).toString();
    const origin = addressee === workflowId ? { seal: cipher.digest(sealed).slice(0, 12) } : undefined;
    return value ? withOrigin(value, origin) : opened;
  } catch (error) {
    // Throwing here would let any sender stop the workflow for good.
    if (error instanceof WrongKeyError || error instanceof StoreError) return withOrigin({}, "foreign");
    throw error;
  }
}

function seal(payload: Payload, addressee: string | undefined, cipher: Cipher): Payload {
  if (isCaption(payload)) return payload;
  const metadata = { ...payload.metadata, ...(addressee !== undefined && { [ADDRESSEE]: Buffer.from(addressee) }) };
  const header = Object.entries(metadata).map(([key, value]) => [key, Buffer.from(value).toString("latin1")]);
  const packed = Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), Buffer.from(payload.data ?? [])]);
  return { metadata: { encoding: SEALED }, data: cipher.seal(packed, NAME) };
}

/** Inside the seal is the metadata as a line of JSON, then the data. */
function open(sealed: Uint8Array, cipher: Cipher): Payload {
  const bytes = cipher.open(sealed, NAME);
  const end = bytes.indexOf("\n");
  const header = JSON.parse(bytes.toString("utf8", 0, end)) as [string, string][];
  const metadata = Object.fromEntries(header.map(([key, value]) => [key, Buffer.from(value, "latin1")]));
  return { metadata, data: bytes.subarray(end + 1) };
}

const has = ({ metadata }: Payload, encoding: Buffer) => encoding.equals(metadata?.encoding ?? Buffer.of());

const jsonPayload = (value: object): Payload => ({
  metadata: { encoding: JSON_PLAIN },
  data: Buffer.from(JSON.stringify(value)),
});

const withOrigin = (value: JsonObject, origin: Origin | undefined) => jsonPayload({ ...value, [ORIGIN]: origin });

function objectIn(payload: Payload): JsonObject | undefined {
  try {
    // Decoded as the SDK does it, which drops a byte order mark.
    const value: unknown = has(payload, JSON_PLAIN) && JSON.parse(new TextDecoder().decode(payload.data ?? undefined));
    return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as JsonObject) : undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

function isCaption({ data }: Payload): boolean {
  return data?.[0] === QUOTE && data.length < 200 && CAPTION.test(Buffer.from(data).toString().slice(1, -1));
}
