import { ignoreErrors } from "../../base/ignore-errors.js";
import type { Screenshot } from "./screenshots.js";

/** Nothing watches the page once it has settled, so an older screenshot may be out of date. */
const FRESH_MS = 30;

type Attempt = Promise<Screenshot | undefined>;

/**
 * A screenshot takes longer than the two frames that show a page to be still, so it starts during those frames. It is
 * kept only if nothing moved.
 */
export class EarlyPicture {
  private kept: { attempt: Attempt; at: number } | undefined;

  constructor(private readonly capture: () => Promise<Screenshot>) {}

  readonly begin = (): { attempt: Attempt } => ({ attempt: ignoreErrors(this.capture()) });

  keep(begun: { attempt: Attempt } | undefined): void {
    this.kept = begun && { ...begun, at: performance.now() };
  }

  async take(): Promise<Screenshot> {
    const { kept } = this;
    this.kept = undefined;
    return (kept && performance.now() - kept.at < FRESH_MS && (await kept.attempt)) || this.capture();
  }
}
