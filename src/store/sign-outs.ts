import { LRUCache } from "lru-cache";
import { inBatches, type Store } from "./store.js";

const FOLDER = "sign-outs";
/** How long another console of the same store may still take a cookie that has been signed out. */
const FRESH_MS = 2000;

/** One sign-in. `id` is a digest of its cookie, and `until` is when that expires, in milliseconds. */
export interface SignIn {
  id: string;
  until: number;
}

const keyOf = ({ id, until }: SignIn) => `${FOLDER}/${until}-${id}`;

/** The cookies that have been signed out. They are kept in the store, so that they stay void in every console. */
export class SignOuts {
  private readonly known = new LRUCache<string, boolean>({ max: 10_000, ttl: FRESH_MS });

  constructor(private readonly store: Store) {}

  async has(signIn: SignIn): Promise<boolean> {
    const key = keyOf(signIn);
    if (!this.known.has(key)) {
      const isStored = (await this.store.read(key)) !== undefined;
      // `add` may have run during the read.
      this.known.set(key, isStored || this.known.get(key) === true);
    }
    return this.known.get(key) === true;
  }

  /** It also deletes the records of cookies that have expired. */
  async add(signIn: SignIn): Promise<void> {
    const { store } = this;
    await store.write(keyOf(signIn), { format: 1 });
    this.known.set(keyOf(signIn), true);
    const isExpired = (key: string) => parseInt(key.slice(FOLDER.length + 1)) < Date.now();
    await inBatches((await store.backend.list(FOLDER)).filter(isExpired), (key) => store.backend.delete(key));
  }
}
