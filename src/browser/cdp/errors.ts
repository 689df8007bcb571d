/** The page would not do what was asked. The browser is well, and the message is written for the model. */
export class PageError extends Error {
  override readonly name = "PageError";
}

/** A dialog has frozen the page, so the call could not finish. */
export class DialogOpenError extends PageError {}

/** A ref names nothing that is on the page now. */
export class StaleRefError extends PageError {}

/** The browser died, hung or could not start. Nothing in it can be relied on. */
export class BrowserError extends Error {
  override readonly name = "BrowserError";
}

/** The browser understood a call and refused it. */
export class CdpError extends Error {
  override readonly name = "CdpError";
}

/** For calls about a request, frame or tab that may rightly have gone away in the meantime. */
export async function unlessGone<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof CdpError || error instanceof BrowserError) return undefined;
    throw error;
  }
}

/** For a look at a page that may rightly have left, or have been frozen by a dialog, in the meantime. */
export async function unlessChanged<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof CdpError || error instanceof DialogOpenError) return undefined;
    throw error;
  }
}

const NETWORK_ERRORS: Record<string, string> = {
  "net::ERR_INVALID_AUTH_CREDENTIALS": "the site asks for an HTTP sign-in (401), and the task has no login for it",
  "net::ERR_HTTP_RESPONSE_CODE_FAILURE": "the site answered with an error and no page",
  "net::ERR_SOCKS_CONNECTION_FAILED": "there is no connection to the site",
};

/** Those of Chromium's network errors whose names would mislead a model. */
export function explainNetworkError(errorText: string): string {
  return NETWORK_ERRORS[errorText] ?? errorText;
}
