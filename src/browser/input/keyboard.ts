import { setTimeout as sleep } from "node:timers/promises";
import type { CdpSession } from "../cdp/cdp-connection.js";
import { PageError } from "../cdp/errors.js";
import { chordEvents, isModifier, typingEvents, usesClipboard, type Keystroke } from "./keys.js";

const KEYSTROKES_AT_ONCE = 100;

export class Keyboard {
  /** The modifiers that `half` has left down, as bits. */
  held = 0;

  /** @param noClipboard whether the page may show a secret, which the clipboard could carry to another page */
  constructor(
    private readonly send: CdpSession["send"],
    private readonly noClipboard: () => boolean,
  ) {}

  /** A newline presses Enter and a tab presses Tab, unless `literal`. */
  type(text: string, { literal = false } = {}): Promise<void> {
    return this.dispatch(typingEvents(text, !literal));
  }

  async press(keys: string[], holdMs = 0): Promise<void> {
    const events = chordEvents(keys, this.held);
    if (holdMs === 0) return this.dispatch(events);
    await this.dispatch(events.slice(0, keys.length));
    await sleep(holdMs);
    await this.dispatch(events.slice(keys.length));
  }

  /** Presses the keys without releasing them, or only releases them. */
  async half(keys: string[], phase: "down" | "up"): Promise<void> {
    const bits = chordEvents(keys)[keys.length - 1]?.modifiers ?? 0;
    if (phase === "up") this.held &= ~bits;
    const events = chordEvents(keys, this.held);
    if (phase === "down" && keys.every(isModifier)) this.held |= bits;
    await this.dispatch(phase === "down" ? events.slice(0, keys.length) : events.slice(keys.length));
  }

  private async dispatch(keystrokes: Keystroke[]): Promise<void> {
    if (this.noClipboard() && keystrokes.some(usesClipboard))
      throw new PageError("A task that has secrets cannot copy or paste. Type the text instead.");
    for (let start = 0; start < keystrokes.length; start += KEYSTROKES_AT_ONCE) {
      const inFlight: Promise<void>[] = [];
      for (const stroke of keystrokes.slice(start, start + KEYSTROKES_AT_ONCE)) {
        if ("insert" in stroke) {
          // An insertion takes another route than key events, and could overtake them.
          await Promise.all(inFlight);
          await this.send("Input.insertText", { text: stroke.insert });
        } else {
          inFlight.push(this.send("Input.dispatchKeyEvent", stroke));
        }
      }
      await Promise.all(inFlight);
    }
  }
}
