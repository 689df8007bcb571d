import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";
import { UsageError } from "../base/errors.js";
import { StoreError } from "./backend.js";

// A sealed value is: format (1 byte), key id (4), nonce (12), AES-256-GCM ciphertext, tag (16).
const FORMAT = 1;
const KEY_ID_END = 5;
const NONCE_END = 17;
const TAG_BYTES = 16;

/** A stored value was encrypted with another key than this process has. */
export class WrongKeyError extends UsageError {}

/** Encrypts and digests with keys derived from the one secret that all of a deployment's processes share. */
export class Cipher {
  private readonly sealKey: Buffer;
  private readonly digestKey: Buffer;
  private readonly header: Buffer;

  /** @param secret 32 bytes, as 64 hex digits or in base64 */
  constructor(secret: string, source = "The encryption key") {
    const text = secret.trim();
    const bytes = Buffer.from(text, /^[0-9a-f]{64}$/i.test(text) ? "hex" : "base64");
    if (bytes.length !== 32) {
      throw new UsageError(`${source} must be 32 bytes, in hex or base64. Make one with: openssl rand -hex 32`);
    }
    const derive = (use: string, size: number) => Buffer.from(hkdfSync("sha256", bytes, "", `perdure ${use}`, size));
    this.sealKey = derive("seal", 32);
    this.digestKey = derive("digest", 32);
    this.header = Buffer.concat([Buffer.of(FORMAT), derive("id", KEY_ID_END - 1)]);
  }

  static newSecret(): string {
    return randomBytes(32).toString("hex");
  }

  /** 128 bits that say whether two contents are equal, and nothing else to anyone without the key. */
  digest(content: Uint8Array | string): string {
    return createHmac("sha256", this.digestKey).update(content).digest("hex").slice(0, 32);
  }

  /** `name` is bound to the result, so that one stored value cannot be passed off as another. */
  seal(plain: Uint8Array, name: string): Buffer {
    const nonce = randomBytes(NONCE_END - KEY_ID_END);
    const cipher = createCipheriv("aes-256-gcm", this.sealKey, nonce).setAAD(Buffer.from(name));
    return Buffer.concat([this.header, nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
  }

  open(sealed: Uint8Array, name: string): Buffer {
    const damaged = (cause?: unknown) => new StoreError(`The stored ${name} is damaged.`, false, { cause });
    if (sealed.length < NONCE_END + TAG_BYTES || sealed[0] !== FORMAT) throw damaged();
    if (!this.header.equals(sealed.subarray(0, KEY_ID_END))) {
      throw new WrongKeyError(`The stored ${name} was encrypted with another key. Set PERDURE_ENCRYPTION_KEY to it.`);
    }
    try {
      const decipher = createDecipheriv("aes-256-gcm", this.sealKey, sealed.subarray(KEY_ID_END, NONCE_END));
      decipher.setAAD(Buffer.from(name)).setAuthTag(sealed.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(sealed.subarray(NONCE_END, -TAG_BYTES)), decipher.final()]);
    } catch (error) {
      throw damaged(error);
    }
  }
}
