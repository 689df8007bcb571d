// The entry point of our isolated world in a page.
import { api } from "./api.js";
import { Refusal } from "./dom.js";
import { counter } from "./refs.js";

function run(name: keyof typeof api, args: unknown[], nextRef: number): object {
  counter.next = Math.max(counter.next, nextRef);
  try {
    const value = (api[name] as (...args: unknown[]) => unknown)(...args);
    return { value, nextRef: counter.next };
  } catch (error) {
    if (error instanceof Refusal) return { refusal: error.message, nextRef: counter.next };
    throw error;
  }
}

// An element with the id "perdure" is also a property of the window, so only an own property counts.
if (!Object.hasOwn(globalThis, "perdure")) Object.defineProperty(globalThis, "perdure", { value: { run } });
