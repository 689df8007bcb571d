import { setTimeout as sleep } from "node:timers/promises";
import { Secret, TOTP, URI } from "otpauth";

/** A code must outlast its typing and the click that sends it. */
const LEAST_LIFE_MS = 5000;

/** One-time codes, from a seed in base32 or an `otpauth://totp/` address. */
export class Codes {
  private last: { counter: number; page: string } | undefined;

  private constructor(private readonly totp: TOTP) {}

  /** Undefined if `value` is not a seed. */
  static of(value: string): Codes | undefined {
    try {
      if (value.startsWith("otpauth:")) {
        const parsed = URI.parse(value);
        return parsed instanceof TOTP ? new Codes(parsed) : undefined;
      }
      const seed = value.replace(/[\s-]/g, "");
      return /^[a-z2-7]{16,}=*$/i.test(seed) ? new Codes(new TOTP({ secret: Secret.fromBase32(seed) })) : undefined;
    } catch (error) {
      if (error instanceof URIError || error instanceof TypeError) return undefined;
      throw error;
    }
  }

  get seed(): string {
    return this.totp.secret.base32;
  }

  at(timestamp: number): string {
    return this.totp.generate({ timestamp });
  }

  /** Waits for a code that has some time left, and that no other page has had: a site takes each code once. */
  async freshTime(page: string): Promise<number> {
    const period = this.totp.period * 1000;
    for (;;) {
      const now = Date.now();
      const [counter, left] = [Math.floor(now / period), period - (now % period)];
      const spent = this.last?.counter === counter && this.last.page !== page;
      if (!spent && left >= Math.min(LEAST_LIFE_MS, period / 2)) {
        this.last = { counter, page };
        return now;
      }
      await sleep(left);
    }
  }
}
