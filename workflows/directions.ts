import { setHandler } from "@temporalio/workflow";
import { MAX_MESSAGE, type Signed } from "../src/loop/requests.js";
import type { Directions } from "../src/loop/state.js";
import { clip } from "../src/loop/text.js";
import { audit, signatureOf } from "./bookkeeping.js";
import { pauseSignal, resumeSignal, steerSignal } from "./definitions.js";

/** They travel in the loop's state until the model has read them. */
const MAX_UNREAD = 100;

/** Keeps `directions` up to date with what people signal. Returns a function that stops that. */
export function takeDirections(directions: Directions): () => void {
  let open = true;
  const signed = (signal: Signed | undefined) => ({ by: null, ...signatureOf(signal) });
  const setPaused = (paused: boolean) => async (signal?: Signed) => {
    if (!open || directions.paused === paused) return;
    directions.paused = paused;
    await audit([{ type: paused ? "paused" : "resumed", ...signed(signal) }]);
  };
  setHandler(pauseSignal, setPaused(true));
  setHandler(resumeSignal, setPaused(false));
  setHandler(steerSignal, async (signal) => {
    if (!open || typeof signal?.text !== "string" || !signal.text.trim()) return;
    if (directions.steering.length >= MAX_UNREAD) return;
    const text = clip(signal.text, MAX_MESSAGE);
    directions.steering.push(text);
    await audit([{ type: "steered", text, ...signed(signal) }]);
  });
  return () => (open = false);
}
