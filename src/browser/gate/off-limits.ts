import { lookup } from "node:dns/promises";
import { networkInterfaces } from "node:os";
import ipaddr from "ipaddr.js";
import { ignoreErrors } from "../../base/ignore-errors.js";
import { plainHost, type HostAndPort } from "../../loop/policy/domains.js";

/** Clouds whose metadata service is not at a link-local address. */
const METADATA = new Set(["fd00:ec2::254", "100.100.100.200"]);

/** One of Perdure's own servers, under every name and address that leads to it. */
export interface OwnService {
  hosts: string[];
  ports: number[];
}

/** Why no browser may connect there, whatever its policy. `place` may have a name or an address. */
export function offLimits(place: HostAndPort, own: readonly OwnService[]): string | undefined {
  const host = canonical(place.host);
  if (METADATA.has(host) || (ipaddr.isValid(host) && ipaddr.parse(host).range() === "linkLocal"))
    return "it is a link-local address, where clouds keep their credentials";
  const isOurs = ({ hosts, ports }: OwnService) => ports.includes(place.port) && hosts.map(canonical).includes(host);
  return own.some(isOurs) ? "it is one of Perdure's own servers" : undefined;
}

/** A server on this machine answers at each of its addresses. */
export async function ownService(host: string, ports: number[]): Promise<OwnService> {
  const found = (await ignoreErrors(lookup(plainHost(host), { all: true }))) ?? [];
  const hosts = [host, ...found.map(({ address }) => address)];
  const interfaces = Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address));
  const local = ["localhost", ...interfaces].map(canonical);
  return { hosts: hosts.some((each) => local.includes(canonical(each))) ? [...hosts, ...local] : hosts, ports };
}

function canonical(given: string): string {
  const host = plainHost(given);
  if (!ipaddr.isValid(host)) return host.endsWith(".localhost") ? "localhost" : host;
  const address = ipaddr.process(host);
  return ["loopback", "unspecified"].includes(address.range()) ? "localhost" : address.toString();
}
