/** The browser writes these itself, and a secret that is also a word of the site's name would be found in them. */
const BROWSERS_HEADERS = /^(accept-encoding|content-length|host|origin|sec-(?!websocket-protocol).*|user-agent)$/i;

/** The parts of a request's headers that a page can choose, as one text to search for secrets. */
export function searchedHeaders(headers: Record<string, string>): string {
  const lines = Object.entries(headers).map(([name, value]) => {
    if (/^referer$/i.test(name)) return value.replace(/^\w+:\/\/[^/]*/, "");
    if (/^accept$/i.test(name)) return value.replace(/\b(application|audio|image|text|video)\/[a-z\d.+-]+/g, "");
    return BROWSERS_HEADERS.test(name) ? "" : `${name}: ${value}`;
  });
  return lines.join("\n");
}

export const sendsSecret = (name: string | undefined) => name && `it would have been sent the secret ${name}`;
