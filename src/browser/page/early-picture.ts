import type { Screenshot } from "./screenshots.js";
import { ignoreErrors } from "../../base/ignore-errors.js";

/** No wait has watched the page since, so after this long it may have changed. */
const FRESH_MS = 30;

type Attempt = Promise<Screenshot | undefined>;

/**
 * A screenshot takes longer than the two frames that show a page to be still, so it is begun beside them. It is kept only
 * if nothing moved in them.
 */
export class EarlyPicture {
  private kept: { attempt: Attempt; at: number } | undefined;

  constructor(private readonly capture: () => Promise<Screenshot>) {}

  readonly begin = (): { attempt: Attempt } => ({ attempt: ignoreErrors(this.capture()) });

  keep(begun: { attempt: Attempt } | undefined): void {
    this.kept = begun && { ...begun, at: performance.now() };
  }

  /** The one that was kept, or else a new one. */
  async take(): Promise<Screenshot> {
    const { kept } = this;
    this.kept = undefined;
    return (kept && performance.now() - kept.at < FRESH_MS && (await kept.attempt)) || this.capture();
  }
}
