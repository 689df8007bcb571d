import type { Protocol } from "devtools-protocol";
import type { ScrollDirection, Modifier, MouseButton, Point } from "../../loop/actions.js";
import type { CdpSession } from "../cdp/cdp-connection.js";
import { modifierBits } from "./keys.js";

export const NOTCH_PIXELS = 120;
const BUTTON_BITS = { left: 1, right: 2, middle: 4 };
/** Many pages recognise a drag only after several moves. */
const MOVES_PER_SEGMENT = 5;

type MouseEvent = Protocol.Input.DispatchMouseEventRequest;

interface PressOptions {
  /** @default "left" */
  button?: MouseButton;
  modifiers?: Modifier[];
}

export interface ClickOptions extends PressOptions {
  /** @default 1 */
  clicks?: number;
}

export class Mouse {
  position: Point = { x: 0, y: 0 };
  private readonly down = new Set<MouseButton>();

  /** @param held the modifiers that are down on the keyboard, as bits */
  constructor(
    private readonly send: CdpSession["send"],
    private readonly held: () => number,
  ) {}

  move(to: Point, modifiers?: Modifier[]): Promise<void> {
    return this.dispatch(this.moved(to, modifiers));
  }

  press(at: Point, options: PressOptions): Promise<void> {
    return this.dispatch(this.moved(at, options.modifiers), this.button("mousePressed", options, 1));
  }

  async release(at: Point, options: PressOptions): Promise<void> {
    await this.move(at, options.modifiers);
    await this.dispatch(this.button("mouseReleased", options, 1));
  }

  click(at: Point, options: ClickOptions = {}): Promise<void> {
    const events = [this.moved(at, options.modifiers)];
    for (let count = 1; count <= (options.clicks ?? 1); count++) {
      events.push(this.button("mousePressed", options, count), this.button("mouseReleased", options, count));
    }
    return this.dispatch(...events);
  }

  async drag([start, ...path]: [Point, ...Point[]], options: PressOptions): Promise<void> {
    await this.press(start, options);
    for (const to of path) {
      const from = this.position;
      for (let move = 1; move <= MOVES_PER_SEGMENT; move++) {
        const share = move / MOVES_PER_SEGMENT;
        const step = { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
        await this.move(step, options.modifiers);
      }
    }
    await this.release(this.position, options);
  }

  wheel({ x, y }: Point, direction: ScrollDirection, notches: number, modifiers?: Modifier[]): Promise<void> {
    const distance = notches * NOTCH_PIXELS * (direction === "up" || direction === "left" ? -1 : 1);
    const [deltaX, deltaY] = direction === "up" || direction === "down" ? [0, distance] : [distance, 0];
    this.position = { x, y };
    return this.dispatch({ type: "mouseWheel", x, y, deltaX, deltaY, modifiers: modifierBits(modifiers) });
  }

  private moved({ x, y }: Point, modifiers?: Modifier[]): MouseEvent {
    const [button = "none"] = this.down;
    this.position = { x, y };
    return { type: "mouseMoved", x, y, button, buttons: this.buttons, modifiers: modifierBits(modifiers) };
  }

  private button(type: "mousePressed" | "mouseReleased", options: PressOptions, clickCount: number): MouseEvent {
    const { button = "left", modifiers } = options;
    if (type === "mousePressed") this.down.add(button);
    else this.down.delete(button);
    return { type, ...this.position, button, buttons: this.buttons, clickCount, modifiers: modifierBits(modifiers) };
  }

  private get buttons(): number {
    return [...this.down].reduce((bits, button) => bits | BUTTON_BITS[button], 0);
  }

  private async dispatch(...events: MouseEvent[]): Promise<void> {
    const sendOne = ({ modifiers = 0, ...event }: MouseEvent) =>
      this.send("Input.dispatchMouseEvent", { ...event, modifiers: modifiers | this.held() });
    await Promise.all(events.map(sendOne));
  }
}
