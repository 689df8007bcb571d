// Who a call comes from, where it matters that a name has been proved.
import type { Person } from "../src/loop/policy/controls.js";
import { Tokens } from "../src/store/tokens.js";
import type { Services } from "../temporal/services.js";
import { signer } from "./messages.js";

/** Undefined if no token is given. @throws UsageError if the token is not that of a person who may approve */
export async function personOf({ store, env }: Services, token = env.PERDURE_USER_TOKEN): Promise<Person | undefined> {
  return token ? new Tokens(store).holderOf(token) : undefined;
}

/** A starter's name needs no proof, since it only keeps that person from approving. */
export async function starterOf(services: Services, by: string | undefined): Promise<string | undefined> {
  return by === undefined ? (await personOf(services))?.name : signer(by);
}
