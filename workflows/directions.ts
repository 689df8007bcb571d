import { clip } from "../src/base/text.js";
import { receive, type Directions } from "../src/loop/directions.js";
import { MAX_MESSAGE, type Signed } from "../src/loop/requests.js";
import { audit, signatureOf } from "./bookkeeping.js";
import { compactSignal, pauseSignal, resumeSignal, steerSignal } from "./definitions.js";
import type { Senders } from "./senders.js";

/** Keeps `directions` up to date with what people signal. Returns a function that stops that. */
export function takeDirections(directions: Directions, senders: Senders, onChange: () => void): () => void {
  let open = true;
  const signed = (signal: Signed | undefined) => ({ by: null, ...signatureOf(signal) });
  const setPaused = (paused: boolean) => async (signal?: Signed) => {
    if (!open || directions.paused === paused || isFromWorker(signal)) return;
    directions.paused = paused;
    onChange();
    await audit([{ type: paused ? "paused" : "resumed", ...signed(signal) }]);
  };
  senders.listen(pauseSignal, setPaused(true));
  senders.listen(resumeSignal, setPaused(false));
  senders.listen(steerSignal, async (signal) => {
    if (!open || typeof signal?.text !== "string" || !signal.text.trim()) return;
    const text = clip(signal.text, MAX_MESSAGE);
    const key = typeof signal.key === "string" ? signal.key.slice(0, 100) : undefined;
    const followUp = signal.followUp === true;
    if (!receive(directions, { text, followUp, alone: signal.alone === true, key })) return;
    onChange();
    await audit([{ type: "steered", text, ...(followUp && { followUp }), ...signed(signal) }]);
  });
  senders.listen(compactSignal, (signal?: { instructions?: string }) => {
    if (isFromWorker(signal)) return;
    directions.compact =
      typeof signal?.instructions === "string" ? { instructions: clip(signal.instructions, MAX_MESSAGE) } : {};
  });
  return () => (open = false);
}

/** A worker's messages to a task are sealed too, and a copy must not pass for a signal such as `pause`, which needs no field. */
const isFromWorker = (signal: object | undefined) =>
  Object.keys(signal ?? {}).some((key) => /^(writes?|epoch)$/.test(key));
