// Interception does not see WebSockets. Where there is no proxy of ours, the browser is told that it is offline for them.
import type { Protocol } from "devtools-protocol";
import type { DomainRule } from "../../loop/policy/domains.js";
import type { SessionPolicy } from "../../loop/policy/policy.js";
import type { CdpSession } from "../cdp/cdp-connection.js";

export type SocketRules = Protocol.Network.NetworkConditions[];

/** The first that matches counts. */
export function socketRulesOf(policy: SessionPolicy): SocketRules {
  const { allowed, blocked } = policy.domainRules();
  const rule = (authority: string, offline: boolean) =>
    ["ws", "wss"].map((scheme) => {
      return {
        urlPattern: `${scheme}://${authority}/*`,
        offline,
        latency: 0,
        downloadThroughput: -1,
        uploadThroughput: -1,
      };
    });
  const authorities = ({ host, port, wide }: DomainRule) => {
    const name = host.includes(":") ? `[${host.replaceAll(":", "\\:")}]` : `${wide ? "{*.}?" : ""}${host}{.}?`;
    // An address leaves out its scheme's usual port.
    return [`${name}:${port ?? "*"}`, ...(port === 80 || port === 443 ? [name] : [])];
  };
  return [
    ...blocked.flatMap(authorities).flatMap((authority) => rule(authority, true)),
    ...(allowed ?? []).flatMap(authorities).flatMap((authority) => rule(authority, false)),
    ...(allowed ? rule("*:*", true) : []),
  ];
}

export function applySocketRules(session: CdpSession, matchedNetworkConditions: SocketRules): Promise<unknown> {
  return session.send("Network.emulateNetworkConditionsByRule", { matchedNetworkConditions });
}
