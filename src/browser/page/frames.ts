import type { CdpSession } from "../cdp/cdp-connection.js";
import { within } from "../../system/change-notifier.js";
import { CdpError } from "../cdp/errors.js";
import { Frame, type FrameHost } from "./frame.js";

/** An advertisement that hangs must not hold up the page around it. */
const ANSWER_TIMEOUT_MS = 2000;

export interface FramesHost extends Pick<FrameHost, "sender" | "rules" | "metPassword"> {
  session: CdpSession;
  mainFrameId(): string;
  refs(): { nextRef: number };
}

/** A tab's main frame, its frames of other origins, and which of them gave out each ref. */
export class Frames {
  /** The frame that last had input. */
  touched: Frame | undefined;
  private top: Frame | undefined;
  /** For a frame in a process of its own. */
  private readonly sessions = new Map<string, CdpSession>();
  private readonly inner = new Set<Frame>();
  private readonly owners = new Map<string, Frame>();
  private readonly frameHost: FrameHost;

  constructor(private readonly host: FramesHost) {
    this.frameHost = {
      ...host,
      nextRef: () => host.refs().nextRef,
      minted: (frame, from, to) => {
        host.refs().nextRef = Math.max(host.refs().nextRef, to);
        for (let number = from; frame.parent && number < to; number++) this.owners.set(`e${number}`, frame);
      },
    };
  }

  get main(): Frame {
    return (this.top ??= new Frame(this.frameHost, this.host.session, this.host.mainFrameId()));
  }

  /** The main frame, and those of other origins that have been looked into. */
  get known(): Frame[] {
    return [this.main, ...[...this.inner].filter(isLive)];
  }

  /** Whether a frame of another origin has been shown to the model since the page was loaded. */
  get hasForeignControls(): boolean {
    return this.owners.size > 0;
  }

  /** For a ref that is no longer any frame's, this is the main frame, which will say that it has none such. */
  of(ref: string | undefined): Frame {
    const frame = this.owners.get(ref ?? "");
    return frame && isLive(frame) ? frame : this.main;
  }

  /** The frame of another origin that an element shows. Undefined while that does not answer. */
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

  /** A way into any one frame, for a node that the browser has named. It must give out no refs. */
  visit(session: CdpSession, id: string): Frame {
    return new Frame(this.frameHost, session, id);
  }

  /** For the tab's own session, and for that of each frame in a process of its own. */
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
