import type { CallResult } from "../loop/call-result.js";
import { StoreError } from "../store/backend.js";
import type { Artifacts } from "../store/store.js";
import type { Outcome } from "../tools/handler.js";

const INLINE_RESULT = 300;

/**
 * Moves a result's long text and images to the store. If the store fails, the text stays inline, as the call cannot be
 * repeated.
 */
export async function offloadResult(
  { text, images: pictures = [], ...facts }: Outcome,
  artifacts: Artifacts,
): Promise<CallResult> {
  const images = await unlessStoreFails(Promise.all(pictures.map((picture) => artifacts.put(picture))));
  const full = text.length > INLINE_RESULT ? await unlessStoreFails(artifacts.put(Buffer.from(text))) : undefined;
  return {
    ...facts,
    ...(full ? { text: "", full } : { text: text.slice(0, 20_000) }),
    ...(images?.length && { images }),
  };
}

export async function unlessStoreFails<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof StoreError) return undefined;
    throw error;
  }
}
