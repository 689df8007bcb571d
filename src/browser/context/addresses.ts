// What an address says about the record on its page.
import { idsIn } from "../../base/text.js";
import type { Setting } from "../in-page/setting.js";

/** A route after the # is a path too. */
export const pageOf = ({ address, heading }: Setting) => `${address.replace(/[?;][^#]*|#[^/]*$/g, "")} ${heading}`;

export const idsOfAddress = (address: string) => idsIn(decoded(address.replace(/^\w+:\/\/[^/]*/, "")));

/** The parts of an address that may name a record. */
export function placeOf(address: string): string {
  const { pathname = "", search = "", hash = "" } = URL.parse(address) ?? {};
  const path = pathname.replace(/;[^/]*|\/$/g, "");
  const route = /^#!?\/[^?;]*/.exec(hash)?.[0];
  return JSON.stringify([path, route, idsAfterPath(search + hash), queryOf(address)]);
}

/** The pages of two records of one kind have this in common. Two ways to one form seldom do. */
export function familyOf(address: string): string {
  const { pathname = "", searchParams, hash = "" } = URL.parse(address) ?? {};
  const segments = (pathname + (/^#!?(\/[^?;]*)/.exec(hash)?.[1] ?? "")).split("/").filter(Boolean);
  return JSON.stringify([segments.length, segments.length > 1 && segments[0], [...(searchParams?.keys() ?? [])]]);
}

/** The values of a query that have no digit. The others are ids. */
export function queryOf(address: string): string[] {
  const values = [...(URL.parse(address)?.searchParams.values() ?? [])];
  return values.filter((value) => /^\p{L}[^\p{N}/]{0,60}$/u.test(value));
}

/** The ids that are a whole value of the query, or a whole part of the route after the #. A list of numbers names no record. */
export function idsAfterPath(text: string): string[] {
  const parts = text.split(/[?#&;=/]/).map((part) => decoded(part).toLowerCase());
  return parts.filter((part) => idsIn(part)[0] === part);
}

export function decoded(text: string): string {
  return new URLSearchParams(`_=${text.replaceAll("&", " ")}`).get("_") ?? text;
}
