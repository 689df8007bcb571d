// Interception does not see WebSockets. Without our proxy, they are blocked by emulating an offline network for them.
import type { Protocol } from "devtools-protocol";
import type { DomainRule } from "../../loop/policy/domains.js";
import type { SessionPolicy } from "../../loop/policy/policy.js";
import type { CdpSession } from "../cdp/cdp-connection.js";

export type SocketRules = Protocol.Network.NetworkConditions[];

const UNTHROTTLED = { latency: 0, downloadThroughput: -1, uploadThroughput: -1 };

/** The browser applies the first rule that matches. */
export function socketRulesOf(policy: SessionPolicy): SocketRules {
  const { allowed, blocked } = policy.domainRules();
  const rule = (authority: string, offline: boolean) =>
    ["ws", "wss"].map((scheme) => ({ urlPattern: `${scheme}://${authority}/*`, offline, ...UNTHROTTLED }));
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
