import type { NamedValue } from "../../loop/requests.js";
import { isToken } from "./request-fields.js";

/** The browser sets these, or they only say how the body is written. */
const OF_BROWSER =
  /^(accept(-.*)?|cache-control|connection|content-(type|length)|cookie|dnt|host|if-.*|origin|ping-.*|pragma|priority|referer|sec-.*|upgrade-insecure-requests|user-agent)$/;
/** These say who is signed in, or trace one request through the site's servers. Each sign-in or request has new ones. */
const OF_PASSAGE =
  /^(authorization|baggage|b3|newrelic|request-(id|context)|sentry-trace|trace(parent|state)|x-(amzn-trace-id|b3-.*|correlation-id|datadog-.*|request-id))$/;

/** The headers by which a page's script may say what a request is for, such as the paying account. */
export function scriptHeaders(headers: Record<string, string>): NamedValue[] {
  return Object.entries(headers)
    .map(([name, value]) => ({ name: name.toLowerCase(), value }))
    .filter((header) => !OF_BROWSER.test(header.name) && !OF_PASSAGE.test(header.name) && !isToken(header));
}
