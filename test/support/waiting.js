import { setTimeout as sleep } from "node:timers/promises";

/** For state that announces no event, such as another process's. Resolves with the first truthy answer. */
export async function eventually(probe, what, timeoutMs = 90_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(50)) {
    const answer = await probe();
    if (answer) return answer;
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
