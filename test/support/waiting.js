import { setTimeout as sleep } from "node:timers/promises";

/**
 * For state that announces no event, such as another process's. Resolves with the first truthy answer. The longer it has
 * waited the less often it asks, since asking takes CPU from what it waits for.
 */
export async function eventually(probe, what, timeoutMs = 90_000) {
  const began = Date.now();
  for (let waited = 0; waited < timeoutMs; waited = Date.now() - began) {
    const answer = await probe();
    if (answer) return answer;
    await sleep(Math.min(250, Math.max(50, waited / 10)));
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

/** A promise, and the function that resolves it. */
export function latch() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

export const never = () => new Promise(() => {});
