// Gets the body of an answer without keeping it from the page.
import { TextDecoder } from "@exodus/bytes/encoding.js";
import { within } from "../../../system/change-notifier.js";
import type { CdpSession } from "../../cdp/cdp-connection.js";
import { unlessChanged, unlessGone } from "../../cdp/errors.js";
import { charsetOf, headerOf, type Response } from "../../cdp/response-headers.js";

export const MAX_ANSWER_BYTES = 2 ** 20;
/** A page that is frozen, as by a synchronous request, cannot agree to copy an answer until it has got it. */
const ARMING_MS = 250;
const LISTENING_MS = 60_000;
const UNREAD_TYPES = /^(text\/event-stream|image\/|audio\/|video\/|application\/(pdf|zip))/i;

/** Where a paused response can be read. */
export interface AnswerSource {
  root: CdpSession;
  /** The sessions of its tab, the page's own first. A shared or service worker has none. */
  sessions: readonly CdpSession[];
  isMainFrame: boolean;
}

/** `text` is undefined if the body is too large, is cut off, or cannot be had. The response may go on after `ready`. */
export interface AnswerBody {
  ready: Promise<unknown>;
  text: Promise<string | undefined>;
}

/**
 * The browser can hand over a body only by holding all of it back, which would stall a stream. So a body is copied as
 * the page receives it. It is held back only where that cannot be done, and its length is stated.
 */
export function readAnswer(response: Response, { root, sessions, isMainFrame }: AnswerSource): AnswerBody | undefined {
  const stated = headerOf(response, "content-length");
  const length = stated ? Number(stated) : undefined;
  if (length === 0 || (length ?? 0) > MAX_ANSWER_BYTES || UNREAD_TYPES.test(headerOf(response, "content-type")))
    return undefined;
  const { networkId, resourceType } = response;
  const [page] = sessions;
  // Chromium leaves a body that may not be stored in its pipe until a script reads it, so there may be nothing to copy.
  const mustHold = length !== undefined && /no-store/i.test(headerOf(response, "cache-control"));
  const canCopy = page && networkId && resourceType !== "Document" && !mustHold;
  const copy = canCopy ? copiedBody(response, networkId, sessions) : undefined;
  if (length === undefined) {
    const isLoaded = !copy && page && networkId && isMainFrame;
    return isLoaded ? { ready: Promise.resolve(), text: loadedPage(networkId, page) } : copy;
  }
  const chosen = Promise.resolve(copy?.ready).then((isArmed) => {
    if (copy && isArmed) return copy;
    const text = heldBody(response, root, length);
    return { ready: text, text };
  });
  return { ready: chosen.then(({ ready }) => ready), text: chosen.then(({ text }) => text) };
}

async function heldBody(response: Response, root: CdpSession, length: number): Promise<string | undefined> {
  const { requestId } = response;
  const got = await unlessGone(root.send("Fetch.getResponseBody", { requestId }, { timeoutMs: LISTENING_MS }));
  const bytes = got && Buffer.from(got.body, got.base64Encoded ? "base64" : "utf8");
  const isCutOff = !bytes || (!headerOf(response, "content-encoding") && bytes.length < length);
  return isCutOff || bytes.length > MAX_ANSWER_BYTES ? undefined : decoded(bytes, response);
}

function copiedBody(response: Response, requestId: string, sessions: readonly CdpSession[]): AnswerBody {
  const chunks: Buffer[] = [];
  let size = 0;
  const loading = watchLoading(requestId, sessions, (data) => {
    chunks.push(Buffer.from(data ?? "", "base64"));
    size += chunks.at(-1)?.length ?? 0;
    return data !== undefined && size <= MAX_ANSWER_BYTES;
  });
  // Only the session that made the request agrees.
  const arming = sessions.map((session) => session.send("Network.streamResourceContent", { requestId }));
  const armed = Promise.any(arming).catch(loading.giveUp);
  const text = loading.isWhole.then((isWhole) => (isWhole ? decoded(Buffer.concat(chunks), response) : undefined));
  return { ready: within(ARMING_MS, armed), text };
}

/** A page cannot be copied on its way in, so it is read once it has loaded. */
async function loadedPage(requestId: string, session: CdpSession): Promise<string | undefined> {
  if (!(await watchLoading(requestId, [session], () => true).isWhole)) return undefined;
  const expression = `(async () => {
    if (document.readyState === "loading") await new Promise((go) => addEventListener("DOMContentLoaded", go));
    const text = /html/.test(document.contentType) ? document.documentElement.outerHTML : document.documentElement.textContent;
    return text.length <= ${MAX_ANSWER_BYTES} && text;
  })()`;
  const read = await unlessGone(unlessChanged(session.send("Runtime.evaluate", { expression, awaitPromise: true })));
  return typeof read?.result.value === "string" ? read.result.value : undefined;
}

/** @param onData returns whether to go on */
function watchLoading(id: string, sessions: readonly CdpSession[], onData: (base64?: string) => boolean) {
  let settle: (isWhole: boolean) => void = () => undefined;
  const ended = new Promise<boolean>((resolve) => (settle = resolve));
  const giveUp = () => settle(false);
  const timer = setTimeout(giveUp, LISTENING_MS).unref();
  const listeners = sessions.flatMap((session) => [
    session.on("Network.dataReceived", ({ requestId, data, dataLength }) => {
      if (requestId === id && dataLength > 0 && !onData(data)) giveUp();
    }),
    session.on("Network.loadingFinished", ({ requestId }) => requestId === id && settle(true)),
    session.on("Network.loadingFailed", ({ requestId }) => requestId === id && giveUp()),
  ]);
  const isWhole = ended.finally(() => {
    clearTimeout(timer);
    for (const stop of listeners) stop();
  });
  return { isWhole, giveUp };
}

const decoded = (bytes: Buffer, response: Response) => new TextDecoder(charsetOf(response)).decode(bytes);
