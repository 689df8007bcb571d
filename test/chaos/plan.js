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

export const SITE_KINDS = [
  "fixed path",
  "changing path",
  "one path",
  "page retries",
  "outbox",
  "wizard",
  "answers 202",
  "expiring session",
];

/** When a session expires, on the site that has one. */
const EXPIRIES = ["with the fault", "before the payment", "before the receipt"];

const FAULTS_A_TASK = 8;

export function randomSource(seed) {
  let state = seed >>> 0;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** A task pays one invoice for each of its faults. `first` is the number of its first invoice. */
export function taskOf(faults, first) {
  return {
    id: `chaos-${first}`,
    faults: faults.map((fault, index) => ({ ...fault, invoice: `INV${first + index}X` })),
  };
}

/**
 * Tasks with `amount` faults in all, which take the kinds of site in turn. Each site's faults are dealt from shuffled
 * decks of its own, so that on each site every kind of fault meets every moment about equally often.
 */
export function planTasks({ seed, amount, kinds = KINDS, sites = SITE_KINDS }) {
  const random = randomSource(seed);
  const deck = kinds.flatMap((kind) =>
    (AT_THE_SITE.includes(kind) ? ["sent", "sent", "sent"] : MOMENTS).map((moment) => ({ kind, moment })),
  );
  const hands = new Map(sites.map((site) => [site, []]));
  const deal = (site) => {
    const hand = hands.get(site);
    if (hand.length === 0) hand.push(...deck.map((card) => [random(), card]).sort(([a], [b]) => a - b));
    return { site, ...hand.pop()[1], ...details(random) };
  };
  return Array.from({ length: Math.ceil(amount / FAULTS_A_TASK) }, (_, index) => {
    const first = index * FAULTS_A_TASK;
    const length = Math.min(FAULTS_A_TASK, amount - first);
    return taskOf(
      Array.from({ length }, () => deal(sites[index % sites.length])),
      first,
    );
  });
}

/** One fault of each kind, with the moments and the kinds of site in turn. */
export function planSlice(seed) {
  const random = randomSource(seed);
  const faults = KINDS.map((kind, index) => ({
    kind,
    moment: AT_THE_SITE.includes(kind) ? "sent" : MOMENTS[(seed + index) % MOMENTS.length],
  }));
  // This worker wakes up holding a write that it was allowed to send, after another worker has sent it.
  faults.push({ kind: "SIGSTOP", moment: "recorded" });
  return faults.map((fault, index) => ({
    ...fault,
    site: SITE_KINDS[(seed + index) % SITE_KINDS.length],
    ...details(random),
    ...{ booked: true, atFirstWrite: false, inOneReply: true },
  }));
}

function details(random) {
  return {
    delayMs: Math.floor(random() * 900),
    /** Whether a site that drops the connection or answers 504 has made the payment first. */
    booked: random() < 0.7,
    /** The fault strikes the invoice's first write, which may be a sign-in, an Update or a draft, and not its payment. */
    atFirstWrite: random() < 0.25,
    byKeyboard: random() < 0.5,
    byScript: random() < 0.5,
    /** The model fills the form and sends it without a look in between. */
    inOneReply: random() < 0.7,
    expiry: EXPIRIES[Math.floor(random() * EXPIRIES.length)],
  };
}
