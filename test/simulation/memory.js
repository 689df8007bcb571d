// The real memory of submissions across tasks, on a store in memory.
import { createHash } from "node:crypto";
import { Cipher } from "../../dist/src/store/cipher.js";
import { MemoryBackend } from "../../dist/src/store/memory-backend.js";
import { SiteRules } from "../../dist/src/store/site-rules.js";
import { Store } from "../../dist/src/store/store.js";
import { RecentSubmissions } from "../../dist/src/store/submissions/recent.js";
import { SubmissionMemory } from "../../dist/src/store/submissions/submission-memory.js";
import { sleep } from "./clock.js";

/** Runs digest the same few texts over and over. */
function remembering(digest) {
  const known = new Map();
  return (content) => {
    if (known.size > 50_000) known.clear();
    return known.get(content) ?? known.set(content, digest(content)).get(content);
  };
}

/** The key decides how long a task pauses when it meets another, so it must be the same in every run. */
const KEYED = new Cipher("5".repeat(64));
/** Encryption bears on no invariant, and would take a tenth of the time. */
const CIPHER = { digest: remembering((text) => KEYED.digest(text)), seal: (plain) => plain, open: (plain) => plain };

/** Each stored text is its own address, so that a story can show it. */
export const artifacts = {
  digest: remembering((content) => createHash("md5").update(content).digest("hex")),
  put: async (content) => String(content),
  get: async (ref) => Buffer.from(ref),
  putJson: async (value) => JSON.stringify(value),
  getJson: async (ref) => JSON.parse(ref),
};

const newStore = () => Object.assign(new Store(new MemoryBackend(), CIPHER), { artifacts: () => artifacts });

/** What the store knows of receipts. The cache runs on the real clock, so it must not expire during a run. */
export function newReceiptStores() {
  const store = newStore();
  return { siteRules: new SiteRules(store, { cacheMs: 86_400_000 }), recent: new RecentSubmissions(store) };
}

export function newMemory() {
  return new SubmissionMemory(newStore(), { now: () => Date.now(), sleep });
}
