import type { Socket } from "node:net";
import { TLS_HANDSHAKE, TlsOpening } from "./tls-opening.js";

const TLS_ALERT = 0x15;
/** TLS 1.3 disguises an alert as data, but its size gives it away: two bytes, a type and a tag. */
const DISGUISED_ALERT = Buffer.of(0x17, 3, 3, 0, 19);
/** How long a record that may be a closing alert is held, to see whether a hang-up follows. */
const ALERT_HOLD_MS = 200;

export interface TunnelOwner {
  /** Orders the events of all tunnels. */
  tick(): number;
  mayForward(): boolean;
  /** Whether this tunnel may be carrying a write that has no answer yet. */
  guarded(tunnel: Tunnel): boolean;
  /** Bytes that may be a part of a request have gone to the site. */
  carried(): void;
  /** The site spoke or hung up, or the tunnel closed. */
  changed(tunnel: Tunnel): void;
}

/** Whether a chunk may leave, or undefined if it need not wait. `greeting`: the chunk is a TLS handshake. */
export type Clearance = (greeting: boolean) => Promise<boolean> | undefined;

/** One connection between Chromium and a site. It reads no content, only who spoke when. */
export class Tunnel {
  /** When bytes last went to the site. */
  sentAt = 0;
  /** Since when the site has owed a reply; undefined if it spoke last. */
  awaitingSince: number | undefined;
  encrypted: boolean | undefined;
  /** When the site hung up. Chromium does not know until `passOnHangUp`. */
  hungUpAt: number | undefined;
  closed = false;
  private readonly opening = new TlsOpening();
  private heldAlert: Buffer | undefined;
  private alertTimer: NodeJS.Timeout | undefined;
  /** The last of the chunks that wait for their clearance. */
  private waiting: Promise<void> | undefined;

  constructor(
    private readonly browser: Socket,
    private readonly site: Socket,
    private readonly owner: TunnelOwner,
    private readonly clearance: Clearance = () => undefined,
  ) {
    browser.on("data", (chunk: Buffer) => this.sendWhenCleared(chunk));
    browser.on("close", () => (this.waiting ? void this.waiting.then(() => this.destroy()) : this.destroy()));
    site.on("data", (chunk: Buffer) => this.receive(chunk));
    for (const event of ["end", "error", "close"]) site.on(event, () => this.onHangUp());
    browser.on("drain", () => site.resume());
    site.on("drain", () => browser.resume());
    browser.resume();
  }

  /** It has carried nothing, or only the start of a TLS handshake. */
  get isUnused(): boolean {
    return this.opening.isAllSoFar;
  }

  passOnHangUp(): void {
    this.flushAlert();
    this.browser.end();
    this.closed = true;
  }

  destroy(): void {
    clearTimeout(this.alertTimer);
    this.browser.destroy();
    this.site.destroy();
    if (this.closed) return;
    this.closed = true;
    this.owner.changed(this);
  }

  private sendWhenCleared(chunk: Buffer): void {
    const cleared = this.clearance(chunk[0] === TLS_HANDSHAKE) ?? (this.waiting ? true : undefined);
    if (cleared === undefined) return this.send(chunk);
    this.browser.pause();
    const turn: Promise<void> = Promise.all([cleared, this.waiting]).then(([mayLeave]) => {
      if (this.waiting === turn) this.waiting = undefined;
      if (!mayLeave || this.closed) return this.destroy();
      this.browser.resume();
      this.send(chunk);
    });
    this.waiting = turn;
  }

  private send(chunk: Buffer): void {
    if (!this.owner.mayForward()) return this.destroy();
    // What is dropped here never reached the site, so Chromium may safely send it again once it hears of the hang-up.
    if (this.hungUpAt || this.closed) return;
    this.encrypted ??= chunk[0] === TLS_HANDSHAKE;
    this.sentAt = this.owner.tick();
    this.awaitingSince ??= this.sentAt;
    this.opening.add(chunk);
    if (!this.isUnused) this.owner.carried();
    if (!this.site.write(chunk)) this.browser.pause();
  }

  private receive(chunk: Buffer): void {
    this.flushAlert();
    // Chromium treats a closing TLS alert as a hang-up, so the alert has to be hidden too.
    const alertAt = this.encrypted && this.owner.guarded(this) ? trailingAlertAt(chunk) : chunk.length;
    if (alertAt < chunk.length) {
      this.heldAlert = chunk.subarray(alertAt);
      this.alertTimer = setTimeout(() => this.flushAlert(), ALERT_HOLD_MS);
    }
    if (alertAt === 0) return;
    const interim = !this.encrypted && /^HTTP\/1\.\d 10[023][^]*\r\n\r\n$/.test(chunk.toString("latin1", 0, 4096));
    if (!interim || chunk.includes("\r\n\r\nHTTP/")) this.awaitingSince = undefined;
    if (!this.browser.write(chunk.subarray(0, alertAt))) this.site.pause();
    this.owner.changed(this);
  }

  private flushAlert(): void {
    clearTimeout(this.alertTimer);
    if (this.heldAlert && this.browser.writable) this.browser.write(this.heldAlert);
    this.heldAlert = undefined;
  }

  private onHangUp(): void {
    if (this.hungUpAt || this.closed) return;
    clearTimeout(this.alertTimer);
    this.hungUpAt = this.owner.tick();
    this.browser.resume();
    this.owner.changed(this);
  }
}

/** Where a closing alert begins at the end of `chunk`, or the chunk's length if there is none. */
function trailingAlertAt(chunk: Buffer): number {
  const disguised = chunk.length - DISGUISED_ALERT.length - 19;
  if (disguised >= 0 && DISGUISED_ALERT.equals(chunk.subarray(disguised, disguised + 5))) return disguised;
  for (let at = Math.max(0, chunk.length - 85); at + 5 < chunk.length; at++) {
    if (chunk[at] === TLS_ALERT && chunk[at + 1] === 3 && chunk.readUInt16BE(at + 3) === chunk.length - at - 5)
      return at;
  }
  return chunk.length;
}
