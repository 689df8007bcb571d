import { getBOMEncoding, normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { UsageError } from "../base/errors.js";
import { clip } from "../base/text.js";

/** The encodings other than UTF-8 that office programs use, and where. */
export const USUAL_ENCODINGS = {
  "windows-1252": "Western European",
  "windows-1250": "Central European",
  "windows-1251": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "windows-1257": "Baltic",
  macintosh: "Excel on an old Mac",
  shift_jis: "Japanese",
  gbk: "Simplified Chinese",
  big5: "Traditional Chinese",
  "euc-kr": "Korean",
  "utf-16le": "Unicode text from Windows",
};

export const ENCODING_CHOICES = Object.entries(USUAL_ENCODINGS)
  .map(([name, where]) => `${name} (${where})`)
  .join(", ");

/** UTF-16 and ISO-2022-JP also pass for UTF-8, as characters between NULs and as escape sequences. */
// eslint-disable-next-line no-control-regex
const MISREAD = /(?<!\0)\0[\p{L}\p{N}]\0|\x1b\$[@B]/u;

export class EncodingError extends UsageError {}

/**
 * Never guesses the encoding, since a wrong guess garbles names without an error.
 * @param encoding a byte order mark overrides it
 * @throws EncodingError
 */
export function decodeText(bytes: Uint8Array, encoding = "utf-8"): string {
  if (!isEncoding(encoding)) throw new EncodingError(`${JSON.stringify(clip(encoding, 80))} is not an encoding`);
  const decoder = new TextDecoder(getBOMEncoding(bytes) ?? encoding, { fatal: true });
  try {
    const text = decoder.decode(bytes);
    if (!MISREAD.test(text)) return text;
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
  }
  throw new EncodingError(`it is not text in ${decoder.encoding.toUpperCase()}`);
}

export const isEncoding = (name: string): boolean => !/^(null|replacement)$/.test(String(normalizeEncoding(name)));
