import { ignoreErrors } from "../../base/ignore-errors.js";
import { headerOf, type Response } from "../cdp/response-headers.js";
import type { AnswerBody } from "./answers/answer-body.js";
import { judge, needsBody, type Judgement } from "./answers/site-answer.js";
import type { InFlightWrite } from "./in-flight-write.js";
import { InFlightWrites } from "./in-flight-writes.js";

/** How long a write stays open for the body of its answer. After that it ends by its status. */
const BODY_WAIT_MS = 2000;
/** After a 4xx only the reason is missing, and that can be added later. */
const REASON_WAIT_MS = 750;

/** Ends the writes that have been let go, by what comes back. */
export abstract class WriteResponses extends InFlightWrites {
  protected abstract redact: (text: string) => string;
  /** The answers that are being read for the ids of new records. */
  protected readonly noting = new Set<Promise<void>>();

  /** The response may go on to the page once this resolves. */
  async onResponse(response: Response, read?: () => AnswerBody | undefined): Promise<void> {
    const { requestId, responseStatusCode: status, responseErrorReason, responseHeaders } = response;
    const inFlight = this.requests.get(requestId);
    if (!inFlight) return;
    if (status === undefined) return this.onFailure(inFlight, responseErrorReason);
    inFlight.status ??= status;
    inFlight.answeredAt ??= performance.now();
    // A page names too many things to be searched for a new record's id.
    if (inFlight.isPage && status < 400) void inFlight.noteAnswer?.("", Promise.resolve(undefined));
    if (/^30[12378]$/.test(`${status}`) && responseHeaders?.some(({ name }) => /^location$/i.test(name))) {
      if (status >= 307) return;
      inFlight.redirected = true;
      return inFlight.stopWatching?.();
    }
    if (!inFlight.redirected) return this.onAnswer(inFlight, status, response, read);
    if (status >= 500 || (status === 401 && inFlight.holds))
      this.end(inFlight, "in_doubt", `the page after its redirect answered ${status}`);
    else this.end(inFlight, "answered");
  }

  /** Call this once the browser is lost and its proxy is closed. It ends the writes that never got past the proxy. */
  endUnsent(): void {
    for (const inFlight of this.open) {
      inFlight.stopReading?.();
      if (inFlight.status === null && inFlight.proveUnsent?.())
        this.end(inFlight, "blocked", "the browser was gone before it left", { unsent: true });
    }
  }

  /** A page can act on an answer before we have read it, so its retry must wait for the first try's ending. */
  protected async answersRead(writes: readonly InFlightWrite[]): Promise<void> {
    await this.changes.until(() => writes.every(({ stopReading }) => !stopReading));
  }

  private onFailure(inFlight: InFlightWrite, reason: string | undefined): void {
    if (inFlight.stopReading) {
      inFlight.stopReading();
      const isTaken = inFlight.ending?.outcome === "answered" && !inFlight.ending.refused;
      if (isTaken) this.revise(inFlight, { outcome: "in_doubt", why: `its answer was cut off (${reason})` });
      return;
    }
    // A request that was aborted may not be over in the network yet.
    const unsent = inFlight.status === null && reason !== "Aborted" && inFlight.proveUnsent?.();
    if (unsent) return this.end(inFlight, "blocked", unsent.why, { unsent: true });
    const why = inFlight.redirected
      ? "the page after its redirect failed to load"
      : "the connection ended without an answer";
    this.end(inFlight, "in_doubt", `${why} (${reason})`);
  }

  private async onAnswer(
    inFlight: InFlightWrite,
    status: number,
    response: Response,
    read?: () => AnswerBody | undefined,
  ): Promise<void> {
    const { rpc } = inFlight;
    const { redact } = this;
    const contentType = headerOf(response, "content-type");
    const judged = (body?: string) => judge({ status, contentType, body }, rpc, redact);
    const end = ({ outcome, why, ...more }: Judgement) => {
      delete inFlight.stopReading;
      this.end(inFlight, outcome, why, more);
    };
    const mayNameRecord = inFlight.noteAnswer !== undefined && !inFlight.isPage && status < 300;
    const isNeeded = needsBody(status, rpc);
    const body = isNeeded || (mayNameRecord && !isEmpty(response)) ? read?.() : undefined;
    if (mayNameRecord) this.noteAnswer(inFlight, response, isEmpty(response) ? Promise.resolve("") : body?.text);
    if (!body || !isNeeded) {
      end(judged());
      return void (await ignoreErrors(body?.ready ?? Promise.resolve()));
    }
    // The answer has come, so the proxy need no longer hide a hang-up, which may be how the body ends.
    inFlight.stopWatching?.();
    inFlight.stopReading = () => end(judged());
    const waitMs = judged().refused ? REASON_WAIT_MS : BODY_WAIT_MS;
    const timer = setTimeout(() => inFlight.stopReading?.(), waitMs).unref();
    const reading = body.text.then((text) => {
      clearTimeout(timer);
      if (inFlight.stopReading) end(judged(text));
      else if (text !== undefined) this.onLateBody(inFlight, judged(text));
    });
    void ignoreErrors(reading).then(() => inFlight.stopReading?.());
    await ignoreErrors(body.ready);
  }

  private noteAnswer({ noteAnswer }: InFlightWrite, response: Response, body?: Promise<string | undefined>): void {
    const noting = Promise.resolve(noteAnswer?.(headerOf(response, "location"), ignoreErrors(Promise.resolve(body))));
    this.noting.add(noting);
    void noting.finally(() => this.noting.delete(noting));
  }

  /** The write has counted as answered, and others may have been judged by that. So an error now only casts doubt. */
  private onLateBody(inFlight: InFlightWrite, { outcome, why, refused, error }: Judgement): void {
    const { ending } = inFlight;
    if (ending?.outcome !== "answered") return;
    if (ending.refused) return void (error && this.revise(inFlight, { error }));
    if (!refused && outcome === "answered") return;
    const late = `its answer was slow, and ended with an error${error ? `: ${error}` : ""}`;
    this.revise(inFlight, { outcome: "in_doubt", why: why ?? late, error });
  }
}

const isEmpty = (response: Response) =>
  response.responseStatusCode === 204 || headerOf(response, "content-length") === "0";
