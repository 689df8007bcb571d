/** The four boundaries of a write, and any other moment. */
export const MOMENTS = ["unrecorded", "recorded", "sent", "answered", "random"];

const ANYWHERE = [
  "kill -9",
  "SIGSTOP",
  "SIGTERM",
  "Chromium killed",
  "renderer killed",
  "Temporal killed",
  "store failing",
];
/** Only the site can cause these, and only once it has the request. */
export const AT_THE_SITE = ["connection dropped", "504"];
export const KINDS = [...ANYWHERE, ...AT_THE_SITE];

export function randomSource(seed) {
  let state = seed >>> 0;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** `amount` faults, dealt from shuffled decks so that every kind meets every moment equally often. */
export function planFaults(seed, amount, kinds = KINDS) {
  const random = randomSource(seed);
  const deck = kinds.flatMap((kind) =>
    (AT_THE_SITE.includes(kind) ? ["sent", "sent", "sent"] : MOMENTS).map((moment) => ({ kind, moment })),
  );
  const faults = [];
  while (faults.length < amount) {
    const shuffled = deck.map((card) => [random(), card]).sort(([a], [b]) => a - b);
    faults.push(...shuffled.map(([, card]) => ({ ...card, ...details(random) })));
  }
  return faults.slice(0, amount);
}

/** One fault of each kind, with the moments in turn. */
export function planSlice(seed) {
  const random = randomSource(seed);
  return KINDS.map((kind, index) => {
    return {
      kind,
      moment: AT_THE_SITE.includes(kind) ? "sent" : MOMENTS[(seed + index) % MOMENTS.length],
      ...details(random),
      booked: true,
    };
  });
}

function details(random) {
  return {
    delayMs: Math.floor(random() * 900),
    /** Whether a site that drops the connection or answers 504 has made the payment first. */
    booked: random() < 0.7,
    byKeyboard: random() < 0.5,
    byScript: random() < 0.5,
  };
}
