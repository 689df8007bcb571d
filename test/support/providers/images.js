import { defineRules } from "./rules.js";

const must = defineRules("all", { "image-type": "the image is not of the type that it is said to be" });

const MAGIC = { "image/jpeg": "ffd8ff", "image/png": "89504e47", "image/gif": "47494638", "image/webp": "52494646" };
const FRAME_MARKERS = [0xc0, 0xc1, 0xc2];

export function decodeImage(type, base64 = "") {
  const bytes = Buffer.from(base64, "base64");
  must("image-type", type in MAGIC && bytes.toString("hex", 0, 4).startsWith(MAGIC[type]), type);
  return bytes;
}

export function decodeDataUrl(url) {
  const [head = "", type] = /^data:([\w/]+);base64,/.exec(url) ?? [];
  return decodeImage(type, url.slice(head.length));
}

/** The size in a JPEG's or PNG's header. A stub without one measures 0 by 0. */
export function sizeOf(bytes) {
  if (bytes[0] === 0x89 && bytes.length >= 24) return { width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20) };
  for (let at = 2; at + 9 <= bytes.length && bytes[at] === 0xff; at += 2 + bytes.readUInt16BE(at + 2)) {
    if (FRAME_MARKERS.includes(bytes[at + 1]))
      return { width: bytes.readUInt16BE(at + 7), height: bytes.readUInt16BE(at + 5) };
  }
  return { width: 0, height: 0 };
}
