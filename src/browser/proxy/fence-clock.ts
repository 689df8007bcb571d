/** Smaller differences between the two clocks are rounding and drift. */
const JUMP_MS = 250;

let skipped = 0;
let lastGap = Date.now() - performance.now();

/**
 * Milliseconds that never run backwards, and that include time for which the machine was suspended. The monotonic
 * clock alone leaves that out, and would let a worker that wakes up believe in a lease that has long gone to another.
 */
export function fenceClock(): number {
  const now = performance.now();
  const gap = Date.now() - now;
  if (gap - lastGap > JUMP_MS) skipped += gap - lastGap;
  lastGap = gap;
  return now + skipped;
}
