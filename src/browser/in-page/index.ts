// The entry point of our isolated world in a page.
import { api, handles, type Answer } from "./api.js";
import { takePasswords } from "./concealed.js";
import { Refusal, StaleRef } from "./dom.js";
import { hasSuspects } from "./hosts.js";
import { counter, forgetSurroundings } from "./refs.js";
import { rules, type PageRules } from "./rules.js";

function run(name: keyof typeof api, args: unknown[], nextRef: number, given: PageRules): Answer {
  Object.assign(rules, given);
  const firstRef = (counter.next = Math.max(counter.next, nextRef));
  const answer = (outcome: Partial<Answer>) => ({
    firstRef,
    nextRef: counter.next,
    passwords: takePasswords(),
    ...outcome,
  });
  try {
    return answer({ value: (api[name] as (...args: unknown[]) => unknown)(...args), unprobed: hasSuspects() });
  } catch (error) {
    if (error instanceof Refusal) return answer({ refusal: error.message, stale: error instanceof StaleRef });
    throw error;
  } finally {
    forgetSurroundings();
  }
}

// An element with the id "perdure" is also a property of the window, so only an own property counts.
if (!Object.hasOwn(globalThis, "perdure")) Object.defineProperty(globalThis, "perdure", { value: { run, ...handles } });
