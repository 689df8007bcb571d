import { UsageError } from "../base/errors.js";
import { clip } from "../base/text.js";
import { decodeText, ENCODING_CHOICES, EncodingError, USUAL_ENCODINGS } from "../system/decode-text.js";

const SAMPLE_CELLS = 4;

/** How a file would read in one encoding. */
export interface Reading {
  encoding: string;
  region: string;
  /** The first few cells that are not plain ASCII. */
  sample: string;
}

/** A sheet cannot be read until you name its `encoding`. `readings()` gives a sample in each likely one, to choose from. */
export class UnknownEncodingError extends UsageError {
  readonly #bytes: Uint8Array;

  constructor(
    fileName: string,
    readonly problem: string,
    bytes: Uint8Array,
  ) {
    super(
      `${fileName} cannot be used: ${problem}. Save it as UTF-8, or name its encoding with --encoding, and check the ` +
        `names with --dry-run. The usual ones are ${ENCODING_CHOICES}.`,
    );
    this.#bytes = bytes;
  }

  readings(): Reading[] {
    return Object.entries(USUAL_ENCODINGS).flatMap(([encoding, region]) => {
      try {
        const text = decodeText(this.#bytes, encoding);
        if (!/[\r\n]|^\s*[[{<]/.test(text) || /[\u0080-\u009f]/.test(text)) return [];
        const cells = text.split(/[,;\t|"<>\r\n]/, 100_000);
        const telling = [...new Set(cells.filter((cell) => /[^\0-~]/.test(cell)))];
        const sample = (telling.length > 0 ? telling : cells)
          .slice(0, SAMPLE_CELLS)
          .map((cell) => clip(cell.trim(), 40));
        return { encoding, region, sample: sample.join(", ") };
      } catch (error) {
        if (error instanceof EncodingError) return [];
        throw error;
      }
    });
  }
}

export function sheetText(fileName: string, bytes: Uint8Array, encoding: string | undefined): string {
  try {
    return decodeText(bytes, encoding);
  } catch (error) {
    throw error instanceof EncodingError ? new UnknownEncodingError(fileName, error.message, bytes) : error;
  }
}
