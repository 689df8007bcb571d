import type { SealedMessage, SealOptions } from "../../client/sealing.js";
import { withClient } from "../with-client.js";

export default function seal(
  id: string,
  message: SealedMessage,
  text: string | undefined,
  flags: SealOptions,
): Promise<number> {
  return withClient(async (client) => console.log(await client.seal(id, message, { ...flags, text })));
}
