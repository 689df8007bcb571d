import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Frame } from "../api/schemas.js";
import type { PersonsInput } from "../api/takeover.js";
import { honest } from "./words.js";

const NAMED_KEYS = /^(Enter|Backspace|Delete|Escape|Home|End|PageUp|PageDown|Arrow\w+)$/;
/** In the frame's pixels. A shorter move is an unsteady click. */
const LEAST_DRAG = 8;
const NOTCH_PIXELS = 120;

/** Resolves with whether the page got the input. */
type Give = (input: PersonsInput) => Promise<boolean>;
type PictureProps = { frame: Frame; give: (input: PersonsInput) => void; zoomed: boolean };

/** The picture of the browser, which takes the pointer and the keyboard. */
function Picture({ frame, give, zoomed }: PictureProps): JSX.Element {
  const image = useRef<HTMLImageElement>(null);
  const down = useRef<{ x: number; y: number }>();
  // The picture has no border and is never letterboxed, so its box is just the frame, scaled.
  const pointOf = ({ clientX, clientY }: MouseEvent) => {
    const { left = 0, top = 0, width = 1, height = 1 } = image.current?.getBoundingClientRect() ?? {};
    const scaled = (share: number, size: number) => Math.min(Math.max(Math.floor(share * size), 0), size - 1);
    return { x: scaled((clientX - left) / width, frame.width), y: scaled((clientY - top) / height, frame.height) };
  };
  const release = (event: PointerEvent) => {
    const [from, to] = [down.current, pointOf(event)];
    down.current = undefined;
    if (!from) return;
    const dragged = Math.hypot(to.x - from.x, to.y - from.y) >= LEAST_DRAG && event.pointerType === "mouse";
    give(
      dragged ? { type: "drag", startX: from.x, startY: from.y, endX: to.x, endY: to.y } : { type: "click", ...from },
    );
  };
  const press = (event: KeyboardEvent) => {
    const { key, ctrlKey, metaKey } = event;
    const command = (ctrlKey || metaKey) && !event.altKey;
    if (command && key === "a") give({ type: "keyPress", keys: ["Control", "a"] });
    else if (NAMED_KEYS.test(key)) give({ type: "keyPress", keys: [key] });
    else if ([...key].length === 1 && !command) give({ type: "type", text: key });
    else return;
    event.preventDefault();
  };
  const wheel = (event: WheelEvent) => {
    if (zoomed || event.deltaY === 0 || event.ctrlKey) return;
    event.preventDefault();
    give({
      type: "scroll",
      ...pointOf(event),
      direction: event.deltaY > 0 ? "down" : "up",
      amount: Math.min(20, Math.abs(event.deltaY) / NOTCH_PIXELS),
    });
  };
  const paste = ({ clipboardData }: ClipboardEvent) => {
    const text = clipboardData?.getData("text");
    if (text) give({ type: "type", text });
  };
  return (
    <div
      class={`screen${zoomed ? " zoomed" : ""}`}
      role="application"
      aria-label="The task's browser. Keys go to it, except Tab."
      tabIndex={0}
      onKeyDown={press}
      onPaste={paste}
    >
      <img
        ref={image}
        src={`data:image/${frame.format};base64,${frame.image}`}
        alt="The live page"
        draggable={false}
        onPointerDown={(event) => (down.current = event.button === 0 ? pointOf(event) : undefined)}
        onPointerUp={release}
        onPointerCancel={() => (down.current = undefined)}
        onWheel={wheel}
      />
    </div>
  );
}

/** `children` say what the last input did. They go below the picture, where a phone shows them. */
type ScreenProps = { frame: Frame; give: Give; children: ComponentChildren };

export function Screen({ frame, give, children }: ScreenProps): JSX.Element {
  const [zoomed, setZoomed] = useState(false);
  const [hidden, setHidden] = useState(false);
  const field = useRef<HTMLInputElement>(null);
  const { tabs, dialog, width, height } = frame;
  useEffect(() => void (dialog && field.current?.focus()), [dialog?.message]);
  const take = () => {
    const text = field.current?.value ?? "";
    if (field.current) field.current.value = "";
    return text;
  };
  /** A text that the page did not get comes back into the field. */
  const giveText = (input: Extract<PersonsInput, { type: "type" | "dialog" }>) => {
    const { text = "" } = input;
    void give({ ...input, ...(hidden && { secret: true }) }).then((wasGiven) => {
      if (!wasGiven && field.current) field.current.value = text + field.current.value;
    });
  };
  const type = (event: Event) => {
    event.preventDefault();
    const text = take();
    if (text) giveText({ type: "type", text });
  };
  // A hidden text must reach the page whole, so keys that are pressed on the picture are collected in the field.
  const fromPicture = (input: PersonsInput) => {
    if (input.type !== "type") return void give(input);
    if (!hidden) return void give(input);
    field.current?.focus();
    field.current?.setRangeText(input.text, field.current.value.length, field.current.value.length, "end");
  };
  const button = (words: string, input: PersonsInput) => (
    <button type="button" onClick={() => void give(input)}>
      {words}
    </button>
  );
  const scroll = (direction: "up" | "down") =>
    button(`Scroll ${direction}`, { type: "scroll", x: width / 2, y: height / 2, direction, amount: 4 });
  return (
    <div class="card browser">
      <div class="row bar">
        {button("Back", { type: "goto", url: "back" })}
        <code class="address">{honest(tabs.find(({ active }) => active)?.url ?? "")}</code>
        {tabs.length > 1 &&
          tabs
            .filter(({ active }) => !active)
            .map(({ id }) => button(`Tab ${id.slice(1)}`, { type: "switchTab", tabId: id }))}
        <button aria-pressed={zoomed} onClick={() => setZoomed(!zoomed)}>
          Zoom
        </button>
      </div>
      {dialog && (
        <div class="buttons notice warn" role="alert">
          <span class="text">The page asks: {honest(dialog.message) || "leave this page?"}</span>
          <button
            class="primary"
            onClick={() =>
              giveText({ type: "dialog", accept: true, ...(dialog.type === "prompt" && { text: take() }) })
            }
          >
            OK
          </button>
          {button("Cancel", { type: "dialog", accept: false })}
        </div>
      )}
      {frame.image && <Picture frame={frame} give={fromPicture} zoomed={zoomed} />}
      {children}
      <form class="stack pad" onSubmit={type}>
        <div class="row">
          <input
            ref={field}
            type={hidden ? "password" : "text"}
            aria-label="Text to type"
            placeholder="Text for the page"
            autocomplete="off"
            autocapitalize="off"
            spellcheck={false}
            maxLength={2000}
          />
          <button class="primary">Type</button>
        </div>
        <div class="buttons keys">
          {["Enter", "Tab", "Backspace"].map((key) => button(key, { type: "keyPress", keys: [key] }))}
          {button("Select all", { type: "keyPress", keys: ["Control", "a"] })}
          {scroll("up")}
          {scroll("down")}
          <label class="row small">
            <input type="checkbox" checked={hidden} onChange={() => setHidden(!hidden)} /> Hide what I type
          </label>
        </div>
      </form>
    </div>
  );
}
