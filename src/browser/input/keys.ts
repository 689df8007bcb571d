import type { Protocol } from "devtools-protocol";
import type { Modifier } from "../../loop/actions.js";
import { PageError } from "../cdp/errors.js";

type KeyEvent = Protocol.Input.DispatchKeyEventRequest;
export type Keystroke = KeyEvent | { insert: string };

interface Key {
  key: string;
  code?: string;
  keyCode?: number;
  text?: string;
  shifted?: boolean;
}

const MODIFIER_BITS: Record<string, number> = { Alt: 1, Control: 2, Meta: 4, Shift: 8 };
const SHIFT = 8;

// prettier-ignore
const NAMED_CODES = {
  Backspace: 8, Tab: 9, Enter: 13, Shift: 16, Control: 17, Alt: 18, Escape: 27, PageUp: 33, PageDown: 34, End: 35,
  Home: 36, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40, Insert: 45, Delete: 46, Meta: 91,
  ...Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`F${index + 1}`, 112 + index])),
};

// prettier-ignore
const ALIASES: Record<string, string> = {
  ctrl: "Control", cmd: "Meta", command: "Meta", super: "Meta", win: "Meta", option: "Alt", return: "Enter",
  esc: "Escape", del: "Delete", up: "ArrowUp", down: "ArrowDown", left: "ArrowLeft", right: "ArrowRight",
  space: " ", plus: "+", pgup: "PageUp", pgdn: "PageDown", prior: "PageUp", next: "PageDown", kpenter: "Enter",
  minus: "-", equal: "=", comma: ",", period: ".", slash: "/", backslash: "\\", semicolon: ";", apostrophe: "'",
};

type Row = [code: string, keyCode: number, characters: string];

/** A US keyboard: each key's code, its legacy number, and what it types without and with Shift. */
const LAYOUT: Row[] = [
  ...[..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"].map((c): Row => [`Key${c}`, c.charCodeAt(0), c.toLowerCase() + c]),
  ...[...")!@#$%^&*("].map((symbol, digit): Row => [`Digit${digit}`, 48 + digit, `${digit}${symbol}`]),
  ["Space", 32, " "],
  ["Semicolon", 186, ";:"],
  ["Equal", 187, "=+"],
  ["Comma", 188, ",<"],
  ["Minus", 189, "-_"],
  ["Period", 190, ".>"],
  ["Slash", 191, "/?"],
  ["Backquote", 192, "`~"],
  ["BracketLeft", 219, "[{"],
  ["Backslash", 220, "\\|"],
  ["BracketRight", 221, "]}"],
  ["Quote", 222, "'\""],
];

const CHARACTERS = new Map<string, Key>(
  LAYOUT.flatMap(([code, keyCode, characters]) =>
    [...characters].map((key, index): [string, Key] => [key, { key, code, keyCode, text: key, shifted: index === 1 }]),
  ),
);

const NAMED = new Map<string, Key>(
  Object.entries(NAMED_CODES).map(([key, keyCode]) => [
    key.toLowerCase(),
    { key, keyCode, code: key in MODIFIER_BITS ? `${key}Left` : key, ...(key === "Enter" && { text: "\r" }) },
  ]),
);

/** macOS runs these from its menu bar, which a headless browser does not have. */
const META_COMMANDS: Record<string, string> = { a: "selectAll", c: "copy", v: "paste", x: "cut", z: "undo" };

export function modifierBits(modifiers: readonly Modifier[] = []): number {
  return modifiers.reduce((bits, modifier) => bits | (MODIFIER_BITS[modifier] ?? 0), 0);
}

function keyNamed(name: string): Key {
  const plain = name
    .toLowerCase()
    .replace(/(?<=\w)[_ -](?=\w)/g, "")
    .replace(/(?<=^(shift|control|ctrl|alt|meta|super))(l|r|left|right)$/, "");
  const wanted = Object.hasOwn(ALIASES, plain) ? ALIASES[plain] : undefined;
  const key = CHARACTERS.get(wanted ?? name) ?? NAMED.get(wanted?.toLowerCase() ?? plain);
  if (key) return key;
  if (name.length === 1) return { key: name, text: name };
  const names = Object.keys(NAMED_CODES).filter((known) => !/^F\d/.test(known));
  throw new PageError(
    `"${name}" is not a key. Use one character or one of ${names.join(", ")}, ` +
      "Space, F1 to F12, joined by + as in Control+a. Text is entered with browser_type.",
  );
}

/** @throws PageError for a key other than Alt, Control, Meta and Shift */
export function modifiersNamed(names: readonly string[]): Modifier[] {
  return names.map((name) => {
    if (isModifier(name)) return keyNamed(name).key as Modifier;
    throw new PageError(`"${name}" cannot be held with the mouse. Use Alt, Control, Meta or Shift.`);
  });
}

export function isModifier(name: string): boolean {
  return Object.hasOwn(MODIFIER_BITS, keyNamed(name).key);
}

export function isEnter(names: readonly string[]): boolean {
  return names.some((name) => keyNamed(name).key === "Enter");
}

export function usesClipboard(stroke: Keystroke): boolean {
  if ("insert" in stroke || stroke.type === "keyUp") return false;
  const { key = "", modifiers = 0 } = stroke;
  if (key === "Insert") return modifiers !== 0;
  return key === "Delete" ? modifiers === SHIFT : /^[cxv]$/i.test(key) && (modifiers & ~SHIFT) !== 0;
}

/** `moves`: the keys only move the focus or the selection. `shortcut`: a page may treat them as a command. */
export function natureOf(names: readonly string[]): "moves" | "presses" | "shortcut" | "edits" {
  const keys = names.map((name) => keyNamed(name).key);
  const others = keys.filter((key) => !Object.hasOwn(MODIFIER_BITS, key)).join("+");
  const commanding = keys.some((key) => /^(Control|Meta|Alt)$/.test(key));
  if (others === "" || /^(Tab|Escape)$/.test(others) || (commanding && /^a$/i.test(others))) return "moves";
  if (commanding || /^F\d/.test(others))
    return /^(Backspace|Delete|Home|End|Arrow\w+|[zy])$/.test(others) ? "edits" : "shortcut";
  return others === "Enter" || others === " " ? "presses" : "edits";
}

/** The events for pressing the keys in order and letting them go in reverse. */
export function chordEvents(names: readonly string[], alreadyHeld = 0): KeyEvent[] {
  const down: KeyEvent[] = [];
  const up: KeyEvent[] = [];
  let held = alreadyHeld;
  for (let key of names.map(keyNamed)) {
    const before = held;
    held |= MODIFIER_BITS[key.key] ?? 0;
    const shortcut = (held & ~SHIFT) !== 0;
    if (/^[a-z]$/i.test(key.key) && held) key = keyNamed(held & SHIFT ? key.key.toUpperCase() : key.key.toLowerCase());
    const text = shortcut ? undefined : key.text;
    const command = held === MODIFIER_BITS.Meta ? META_COMMANDS[key.key] : undefined;
    const shift = key.shifted ? SHIFT : 0;
    const common = { key: key.key, code: key.code, windowsVirtualKeyCode: key.keyCode };
    const commands = command ? [command] : undefined;
    down.push({ ...common, type: text ? "keyDown" : "rawKeyDown", modifiers: held | shift, text, commands });
    up.unshift({ ...common, type: "keyUp", modifiers: before | shift });
  }
  return [...down, ...up];
}

/**
 * How to enter `text`: key events for each character that a key can carry, and an insertion, as from an input method,
 * for the rest. With `controlKeys`, a newline is Enter and a tab is Tab.
 */
export function typingEvents(text: string, controlKeys: boolean): Keystroke[] {
  return [...new Intl.Segmenter().segment(text.replace(/\r\n?/g, "\n"))].flatMap(({ segment }): Keystroke[] => {
    if (controlKeys && (segment === "\n" || segment === "\t")) return chordEvents([segment === "\n" ? "Enter" : "Tab"]);
    return segment.length === 1 && !/\p{C}/u.test(segment) ? chordEvents([segment]) : [{ insert: segment }];
  });
}
