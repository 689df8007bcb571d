/** Lets code wait for a condition on an object's state. The object calls `notify` after each change. */
export class ChangeNotifier {
  private readonly waiters = new Set<() => void>();

  notify(): void {
    for (const check of [...this.waiters]) check();
  }

  /** Resolves to true as soon as `condition` holds, or to false after `timeoutMs`. */
  until(condition: () => boolean, timeoutMs = Infinity): Promise<boolean> {
    if (condition()) return Promise.resolve(true);
    return new Promise((resolve) => {
      const finish = (met: boolean) => {
        clearTimeout(timer);
        this.waiters.delete(check);
        resolve(met);
      };
      const check = () => {
        if (condition()) finish(true);
      };
      const timer = Number.isFinite(timeoutMs) ? setTimeout(finish, Math.max(0, timeoutMs), false) : undefined;
      this.waiters.add(check);
    });
  }

  /** The result of `work`, or undefined if `condition` comes to hold first. `work` is not stopped. */
  async unless<T>(condition: () => boolean, work: Promise<T>): Promise<{ value: T } | undefined> {
    let over = false;
    try {
      const interrupted = this.until(() => over || condition()).then(() => undefined);
      return await Promise.race([work.then((value) => ({ value })), interrupted]);
    } finally {
      over = true;
      this.notify();
    }
  }
}

/** The result of `work`, or undefined if it takes longer than `timeoutMs`. `work` is not stopped. */
export async function within<T>(timeoutMs: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  try {
    return await Promise.race([
      work,
      new Promise<undefined>((resolve) => (timer = setTimeout(() => resolve(undefined), timeoutMs))),
    ]);
  } finally {
    clearTimeout(timer);
  }
}
