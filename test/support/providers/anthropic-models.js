import { createHash } from "node:crypto";
import { sizeOf } from "./images.js";

/** What the rules need to know of a model. `name` is its id without "claude-" or a date, such as "opus-4-8". */
export function claude(id) {
  const name = id.replace(/^claude-|-\d{8}$/g, "");
  const [, major, minor = 0] = /^[a-z]+-(\d+)(?:-(\d+))?$/.exec(name) ?? [];
  const version = Number(`${major}.${minor}`);
  return {
    name,
    takesToolsets: version >= 4.8,
    bindsThinking: version >= 5.1,
    imageEdge: version >= 4.7 ? 2576 : 1568,
    imageTokens: version >= 4.7 ? 4784 : 1568,
    imageCount: version <= 4.5 ? 100 : 600,
    cacheMinimum: cacheMinimum(name, version),
  };
}

function cacheMinimum(name, version) {
  if (["opus-4-5", "opus-4-6", "haiku-4-5"].includes(name)) return 4096;
  if (name === "opus-4-7") return 2048;
  return version >= 5 && name !== "sonnet-5" ? 512 : 1024;
}

export function tokensOfImage(bytes) {
  const { width, height } = sizeOf(bytes);
  return Math.ceil(width / 28) * Math.ceil(height / 28);
}

/** A string is short for one text block. */
export const blocksOf = (content = []) => (typeof content === "string" ? [{ type: "text", text: content }] : content);

/** A block, and the blocks inside it if it is a tool's result. */
export const withInner = (block) => [block, ...(block.type === "tool_result" ? blocksOf(block.content) : [])];

/** Extends the digest of a prompt by one piece. Neither breakpoints nor the order of keys are part of a prompt. */
export function extend(digest, piece) {
  const canonical = (key, value) => {
    if (key === "cache_control") return undefined;
    if (value?.constructor !== Object) return value;
    const entries = Object.entries(
      value.type === "tool_result" ? { ...value, content: blocksOf(value.content) } : value,
    );
    return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
  };
  return createHash("sha1").update(digest).update(JSON.stringify(piece, canonical)).digest("hex");
}
