import { createPublicKey, diffieHellman, generateKeyPairSync, type KeyObject } from "node:crypto";
import { Cipher } from "./cipher.js";

const NAME = "envelope";
/** Every text is padded to a multiple of this, so that its length tells nothing. */
const BLOCK = 64;

/** A key that exists only in one process's memory. What is sealed to it cannot be read by whoever has the store's key. */
export class SealingKey {
  private readonly pair = generateKeyPairSync("x25519");

  get address(): string {
    return addressOf(this.pair.publicKey);
  }

  /** Undefined if the text was sealed to another key. */
  open(envelope: string): string | undefined {
    const [sender = "", sealed = ""] = envelope.split(".");
    try {
      return JSON.parse(
        shared(this.pair.privateKey, sender).open(Buffer.from(sealed, "base64url"), NAME).toString(),
      ) as string;
    } catch {
      return undefined;
    }
  }
}

export function sealTo(address: string, text: string): string {
  const { privateKey, publicKey } = generateKeyPairSync("x25519");
  const json = Buffer.from(JSON.stringify(text));
  const padded = Buffer.concat([json, Buffer.alloc(BLOCK - (json.length % BLOCK), " ")]);
  return `${addressOf(publicKey)}.${shared(privateKey, address).seal(padded, NAME).toString("base64url")}`;
}

const addressOf = (key: KeyObject) => key.export({ type: "spki", format: "der" }).toString("base64url");

function shared(privateKey: KeyObject, address: string): Cipher {
  const publicKey = createPublicKey({ key: Buffer.from(address, "base64url"), type: "spki", format: "der" });
  return new Cipher(diffieHellman({ privateKey, publicKey }).toString("hex"));
}
