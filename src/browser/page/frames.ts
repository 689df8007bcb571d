import { within } from "../../system/change-notifier.js";
import type { CdpSession } from "../cdp/cdp-connection.js";
import { CdpError } from "../cdp/errors.js";
import { Frame, type FrameHost } from "./frame.js";

/** An advertisement that hangs must not hold up the page around it. */
const ANSWER_TIMEOUT_MS = 2000;

interface FramesHost extends Pick<FrameHost, "sender" | "rules" | "foundPassword"> {
  session: CdpSession;
  mainFrameId(): string;
  refs(): { nextRef: number };
}

/** A tab's main frame and cross-origin frames, and which frame assigned each ref. */
export class Frames {
  /** The frame that last had input. */
  touched: Frame | undefined;
  private top: Frame | undefined;
  /** The sessions of out-of-process frames, by frame id. */
  private readonly sessions = new Map<string, CdpSession>();
  private readonly inner = new Set<Frame>();
  private readonly owners = new Map<string, Frame>();
  private readonly frameHost: FrameHost;

  constructor(private readonly host: FramesHost) {
    this.frameHost = {
      ...host,
      nextRef: () => host.refs().nextRef,
      refsAssigned: (frame, from, to) => {
        host.refs().nextRef = Math.max(host.refs().nextRef, to);
        for (let number = from; frame.parent && number < to; number++) this.owners.set(`e${number}`, frame);
      },
    };
  }

  get main(): Frame {
    return (this.top ??= new Frame(this.frameHost, this.host.session, this.host.mainFrameId()));
  }

  /** The main frame, and the cross-origin frames that have been read. */
  get known(): Frame[] {
    return [this.main, ...[...this.inner].filter(isLive)];
  }

  /** Whether a frame of another origin has been shown to the model since the page was loaded. */
  get hasForeignControls(): boolean {
    return this.owners.size > 0;
  }

  /** The frame that assigned `ref`. If that frame is gone, the main frame, which will report the ref as stale. */
  of(ref: string | undefined): Frame {
    const frame = this.owners.get(ref ?? "");
    return frame && isLive(frame) ? frame : this.main;
  }

  /** The cross-origin frame that an element shows. Undefined while the frame does not answer. */
  async child(parent: Frame, ref: string): Promise<Frame | undefined> {
    try {
      const known = parent.children.get(ref);
      const frame = known && isLive(known) ? known : await this.discover(parent, ref);
      return frame && (await within(ANSWER_TIMEOUT_MS, frame.call("title"))) !== undefined ? frame : undefined;
    } catch (error) {
      if (error instanceof CdpError) return undefined;
      throw error;
    }
  }

  /** A temporary handle on any frame, for a node that the browser has named. It must not assign refs. */
  visit(session: CdpSession, id: string): Frame {
    return new Frame(this.frameHost, session, id);
  }

  watch(session: CdpSession, frameId?: string): void {
    if (frameId) {
      this.sessions.set(frameId, session);
      this.forget(frameId);
      session.onClose(() => this.sessions.get(frameId) === session && this.sessions.delete(frameId));
    }
    session.on("Page.frameNavigated", ({ frame }) => (frame.parentId ? this.forget(frame.id) : this.reset()));
    session.on("Page.frameDetached", (event) => this.forget(event.frameId));
  }

  reset(): void {
    for (const frame of [this.top, ...this.inner]) if (frame) frame.gone = true;
    this.top = this.touched = undefined;
    this.inner.clear();
    this.owners.clear();
  }

  private async discover(parent: Frame, ref: string): Promise<Frame | undefined> {
    const id = await parent.contentOf(ref);
    if (!id) return undefined;
    const frame = new Frame(this.frameHost, this.sessions.get(id) ?? parent.session, id, { frame: parent, ref });
    parent.children.set(ref, frame);
    this.inner.add(frame);
    return frame;
  }

  private forget(id: string): void {
    for (const frame of this.inner) if (frame.id === id) frame.gone = this.inner.delete(frame);
  }
}

export function isLive({ gone, session, parent }: Frame): boolean {
  return !gone && !session.closedBy && (!parent || isLive(parent.frame));
}
