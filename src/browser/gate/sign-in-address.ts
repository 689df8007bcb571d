import type { WriteIdentity } from "./request-identity.js";

/** Near the root only, since `/payments/42/auth` is something else. */
const SIGN_IN_PATH =
  /^((\/([a-z_-]+|v\d)){0,3}\/((wp-)?(sign|log)[_-]?(in|on)|j_security_check|login-actions\/authenticate)|\/users?\/session|(\/api(\/v\d)?)?\/(sessions?|auth(enticate)?))(\.\w+)?\/?$/i;
const SIGN_IN_CALL = /^([\w.]+[.=])?(sign|log)[_-]?(in|on)$/i;

/**
 * A form of a name and a password may also confirm a payment, so its request is a sign-in only if the address agrees.
 * An address that is not known here makes the request a submission, which is the safe side.
 */
export function isSignInAddress({ url, operation = "" }: Pick<WriteIdentity, "url"> & { operation?: string }): boolean {
  return SIGN_IN_PATH.test(url.pathname.replace(/;[^/]*/g, "")) || SIGN_IN_CALL.test(operation);
}
