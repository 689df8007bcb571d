import { lookup } from "node:dns";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { connect, isIPv6, type LookupFunction, type Socket } from "node:net";
import { getProxyForUrl } from "proxy-from-env";
import type { HostAndPort } from "../../loop/policy/domains.js";

const CONNECT_TIMEOUT_MS = 20_000;

/** Chromium takes every name under `localhost` for loopback. Node would ask DNS. */
const loopback: LookupFunction = (_name, _options, callback) =>
  callback(null, [
    { address: "127.0.0.1", family: 4 },
    { address: "::1", family: 6 },
  ]);

/** Checks a name's addresses in the lookup that the connection uses, so DNS cannot change after the check. */
function lookupUnless(refusalOf: (address: string) => string | undefined): LookupFunction {
  return (name, options, callback) =>
    lookup(name, { ...options, all: true }, (error, addresses) => {
      const refusal = error ? undefined : addresses.map(({ address }) => refusalOf(address)).find(Boolean);
      callback(refusal ? new Error(refusal) : error, addresses);
    });
}

/** Connects to a site, through the proxy of HTTPS_PROXY or HTTP_PROXY unless the site is local or in NO_PROXY. */
export async function dial(
  { host, port }: HostAndPort,
  refusalOf: (address: string) => string | undefined,
): Promise<Socket> {
  const authority = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const namedLocal = /(^|\.)localhost$/.test(host);
  const local = namedLocal || host === "::1" || /^127(\.\d+){3}$/.test(host);
  const proxy = local ? "" : getProxyForUrl(`${port === 80 ? "http" : "https"}://${authority}`);
  if (proxy) return throughProxy(new URL(proxy), authority);
  const socket = connect({
    host,
    port,
    noDelay: true,
    autoSelectFamily: true,
    lookup: namedLocal ? loopback : lookupUnless(refusalOf),
  });
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

async function throughProxy(proxy: URL, authority: string): Promise<Socket> {
  const login = proxy.username && `${decodeURIComponent(proxy.username)}:${decodeURIComponent(proxy.password)}`;
  const request = (proxy.protocol === "https:" ? https : http).request(proxy.origin, {
    method: "CONNECT",
    path: authority,
    agent: false,
    headers: {
      host: authority,
      ...(login && { "proxy-authorization": `Basic ${Buffer.from(login).toString("base64")}` }),
    },
  });
  try {
    const answer = await once(request.end(), "connect", { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
    const [{ statusCode }, socket] = answer as [http.IncomingMessage, Socket];
    if (statusCode === 200) return socket;
    socket.destroy();
    throw new Error(`the proxy ${proxy.host} answered ${statusCode}`);
  } catch (error) {
    request.on("error", () => undefined).destroy();
    throw error;
  }
}
