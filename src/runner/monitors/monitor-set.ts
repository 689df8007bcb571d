import { messageOf } from "../../base/errors.js";
import { printable } from "../../base/text.js";
import type { LoopMonitor } from "./loop-monitor.js";

type Events = Required<LoopMonitor>;

/** A run's monitors. They are not awaited, and one that fails does not affect the others. */
export class MonitorSet {
  private readonly failed = new Set<object>();

  constructor(private readonly monitors: readonly Partial<LoopMonitor>[]) {}

  get isEmpty(): boolean {
    return this.monitors.length === 0;
  }

  tell<Name extends keyof Events>(name: Name, ...event: Parameters<Events[Name]>): void {
    for (const monitor of this.monitors) {
      const call = async () => (monitor[name] as ((...event: unknown[]) => unknown) | undefined)?.(...event);
      call().catch((error: unknown) => {
        if (!this.failed.has(monitor))
          console.error(printable(`A monitor failed at ${name}, and the run goes on: ${messageOf(error)}`));
        this.failed.add(monitor);
      });
    }
  }
}
