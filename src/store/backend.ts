/** Where the store keeps its bytes. Keys are paths of lower-case words, digits and hyphens. */
export interface Backend {
  /** For messages: the folder or bucket. */
  readonly location: string;
  get(key: string): Promise<Buffer | undefined>;
  /** Resolves once the bytes would survive a power cut. A reader never sees part of them. */
  put(key: string, bytes: Buffer): Promise<void>;
  /** As `put`, unless the key exists. Of any number of callers at once, one gets `true`. */
  create(key: string, bytes: Buffer): Promise<boolean>;
  /** The keys directly inside `folder`. */
  list(folder: string): Promise<string[]>;
  delete(key: string): Promise<void>;
}

/** The store could not do what was asked. If `transient`, the same request may work later. */
export class StoreError extends Error {
  override readonly name = "StoreError";

  constructor(
    message: string,
    readonly transient: boolean,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Whether something stored is damaged or missing, so that trying again cannot help. */
export function isDamage(error: unknown): error is StoreError & { transient: false } {
  return error instanceof StoreError && !error.transient;
}
