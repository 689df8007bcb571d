import type { Socket } from "node:net";
import { Tunnel, type Clearance, type TunnelOwner } from "./tunnel.js";

/** Time for an answer that came just before a hang-up to reach the gate. */
const GRACE_MS = 500;
/** How long a hang-up stays hidden while another connection may still bring the answer. */
const HIDING_LIMIT_MS = 120_000;

interface WatchedWrite {
  since: number;
  /** No new connection is made until this write has failed. */
  abandoned?: boolean;
  timer?: NodeJS.Timeout;
  delay?: number;
}

/**
 * When a reused connection closes without an answer, Chromium resends the request, unseen by the gate. This class hides
 * the hang-up from Chromium until the write is answered, or else makes sure that the retry fails.
 */
export class OriginGuard implements TunnelOwner {
  private readonly tunnels = new Set<Tunnel>();
  private readonly writes = new Set<WatchedWrite>();
  private clock = 0;
  private carriedAt = 0;

  constructor(readonly mayForward: () => boolean) {}

  get refusing(): boolean {
    return [...this.writes].some((write) => write.abandoned);
  }

  get idle(): boolean {
    return this.tunnels.size === 0 && this.writes.size === 0;
  }

  connect(browser: Socket, site: Socket, clearance?: Clearance): void {
    this.tunnels.add(new Tunnel(browser, site, this, clearance));
  }

  watchWrite(): { stop: () => void; isUnsent: () => boolean } {
    const write: WatchedWrite = { since: this.tick() };
    this.writes.add(write);
    const stop = () => {
      clearTimeout(write.timer);
      this.writes.delete(write);
      this.changed();
    };
    return { stop, isUnsent: () => this.writes.has(write) && this.carriedAt < write.since && this.cutUnused() };
  }

  carried(): void {
    this.carriedAt = this.tick();
  }

  close(): void {
    const tunnels = [...this.tunnels];
    this.tunnels.clear();
    for (const tunnel of tunnels) tunnel.destroy();
  }

  tick(): number {
    return ++this.clock;
  }

  guarded(tunnel: Tunnel): boolean {
    return [...this.writes].some((write) => mayCarry(tunnel, write));
  }

  changed(): void {
    for (const tunnel of this.tunnels) {
      if (tunnel.hungUpAt && !tunnel.closed && !this.guarded(tunnel)) tunnel.passOnHangUp();
      if (tunnel.closed) this.tunnels.delete(tunnel);
    }
    for (const write of this.writes) this.schedule(write);
  }

  /**
   * An open connection may hold bytes that we have not read yet. Cuts them all and returns true, unless one is in use,
   * since that one may owe another request its answer.
   */
  private cutUnused(): boolean {
    const open = [...this.tunnels].filter(({ hungUpAt, closed }) => !hungUpAt && !closed);
    if (!open.every(({ isUnused }) => isUnused)) return false;
    for (const tunnel of open) tunnel.destroy();
    return true;
  }

  private schedule(write: WatchedWrite): void {
    const carriers = [...this.tunnels].filter((tunnel) => mayCarry(tunnel, write));
    const dead = carriers.filter((tunnel) => tunnel.hungUpAt);
    const live = carriers.filter((tunnel) => !tunnel.hungUpAt);
    // A connection died owing a reply, and no live connection owed a reply at that time. Later requests are polls.
    const suspect = ({ awaitingSince, hungUpAt = 0 }: Tunnel) =>
      awaitingSince !== undefined && !live.some((other) => (other.awaitingSince ?? Infinity) < hungUpAt);
    const hopeless = live.length === 0 || dead.some(suspect);
    const delay = dead.length === 0 ? undefined : hopeless ? GRACE_MS : HIDING_LIMIT_MS;
    if (delay === write.delay) return;
    clearTimeout(write.timer);
    write.delay = delay;
    if (delay === undefined) return;
    write.timer = setTimeout(() => {
      write.abandoned = true;
      this.close();
    }, delay).unref();
  }
}

/** Without TLS, a connection on which the site spoke last has been answered. With TLS, that proves nothing. */
function mayCarry(tunnel: Tunnel, write: WatchedWrite): boolean {
  return tunnel.sentAt > write.since && (tunnel.encrypted === true || tunnel.awaitingSince !== undefined);
}
