/** The page refused an action. The browser is healthy, and the message is written for the model. */
export class PageError extends Error {
  override readonly name = "PageError";
}

/** A dialog has frozen the page, so the call could not finish. */
export class DialogOpenError extends PageError {}

/** An element's ref, such as `e12`, matches nothing that is on the page now. */
export class StaleRefError extends PageError {}

/** The browser died, hung or could not start. Nothing in it can be relied on. */
export class BrowserError extends Error {
  override readonly name = "BrowserError";
}

/** The browser understood a call and refused it. */
export class CdpError extends Error {
  override readonly name = "CdpError";
}

async function unlessThrows<T>(call: Promise<T>, ...expected: (new () => Error)[]): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (expected.some((type) => error instanceof type)) return undefined;
    throw error;
  }
}

/** Undefined if the request, frame, tab or browser that the call is about has gone away. */
export const unlessGone = <T>(call: Promise<T>) => unlessThrows(call, CdpError, BrowserError);

/** Undefined if the page navigated away, or a dialog froze it, during the call. */
export const unlessChanged = <T>(call: Promise<T>) => unlessThrows(call, CdpError, DialogOpenError);

/** Undefined if the frame navigated away or was removed during the call. */
export const unlessFrameGone = <T>(call: Promise<T>) => unlessThrows(call, CdpError, StaleRefError);

const NETWORK_ERRORS: Record<string, string> = {
  "net::ERR_INVALID_AUTH_CREDENTIALS":
    "the site asks for an HTTP sign-in (401), and the task has no login for it. If the site has a sign-in page, use that",
  "net::ERR_HTTP_RESPONSE_CODE_FAILURE": "the site answered with an error and no page",
  "net::ERR_SOCKS_CONNECTION_FAILED": "there is no connection to the site",
};

/** Rewords the Chromium network errors whose names would mislead a model. */
export function explainNetworkError(errorText: string): string {
  return NETWORK_ERRORS[errorText] ?? errorText;
}
