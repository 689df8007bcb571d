// Simulated time. The product's timers and clocks run on it, so a wait of a minute costs nothing and a run repeats exactly.
const START = Date.UTC(2027, 0, 1);
/** Longer than any run that makes progress. */
const END_OF_TIME_MS = 12 * 3_600_000;

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** What a process that has been killed is left waiting for. */
export const never = () => new Promise(() => undefined);

/** Runs `work` with the global timers and clocks replaced. Time moves only when nothing else can. */
export async function onSimulatedTime(work) {
  const real = { setTimeout, clearTimeout, performance, Date };
  let now = 0;
  /** The soonest last. */
  const timers = [];
  Object.assign(globalThis, {
    setTimeout(callback, ms = 0, ...args) {
      const timer = { at: now + ms, run: () => callback(...args), unref: () => timer };
      timers.splice(timers.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer);
      return timer;
    },
    clearTimeout(timer) {
      const index = timers.indexOf(timer);
      if (index >= 0) timers.splice(index, 1);
    },
    // No two readings of a real clock are equal.
    performance: { now: () => (now += 0.001) },
    Date: class extends real.Date {
      static now = () => START + Math.floor(now);
      constructor(time = Date.now()) {
        super(time);
      }
    },
  });
  try {
    let isOver = false;
    const working = work();
    Promise.allSettled([working]).then(() => (isOver = true));
    for (;;) {
      await new Promise(setImmediate);
      if (isOver) return await working;
      const timer = timers.pop();
      if (!timer || now > END_OF_TIME_MS) throw new Error("The task hangs.");
      now = Math.max(now, timer.at);
      timer.run();
    }
  } finally {
    Object.assign(globalThis, real);
  }
}
