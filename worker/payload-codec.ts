import type { Payload, PayloadCodec } from "@temporalio/common";
import { CAPTION } from "../src/loop/captions.js";
import type { Cipher } from "../src/store/cipher.js";

const ENCODING = Buffer.from("binary/perdure-1");
const QUOTE = 0x22;
const NAME = "workflow payload";

/** Encrypts all that a workflow's history holds of a task. Payloads in the clear, from other clients, pass through. */
export function payloadCodec(cipher: Cipher): PayloadCodec {
  return {
    encode: async (payloads) =>
      payloads.map((payload) =>
        isCaption(payload) ? payload : { metadata: { encoding: ENCODING }, data: cipher.seal(pack(payload), NAME) },
      ),
    decode: async (payloads) =>
      payloads.map((payload) => {
        const ours = ENCODING.equals(payload.metadata?.encoding ?? Buffer.of());
        return ours ? unpack(cipher.open(payload.data ?? Buffer.of(), NAME)) : payload;
      }),
  };
}

function isCaption({ data }: Payload): boolean {
  return data?.[0] === QUOTE && data.length < 200 && CAPTION.test(Buffer.from(data).toString().slice(1, -1));
}

/** The metadata as a line of JSON, then the data. */
function pack({ metadata, data }: Payload): Buffer {
  const header = Object.entries(metadata ?? {}).map(([key, value]) => [key, Buffer.from(value).toString("latin1")]);
  return Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), Buffer.from(data ?? [])]);
}

function unpack(bytes: Buffer): Payload {
  const end = bytes.indexOf("\n");
  const header = JSON.parse(bytes.toString("utf8", 0, end)) as [string, string][];
  const metadata = Object.fromEntries(header.map(([key, value]) => [key, Buffer.from(value, "latin1")]));
  return { metadata, data: bytes.subarray(end + 1) };
}
