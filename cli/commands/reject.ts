import { EXIT } from "../exit.js";
import { say } from "../output.js";
import { sayIfUnserved } from "../serving.js";
import { withClient } from "../with-client.js";

export default function reject(id: string, flags: { request?: string; reason?: string }): Promise<number> {
  return withClient(async (client) => {
    await client.reject(id, flags);
    say("Rejected.");
    await sayIfUnserved(client, id);
    return EXIT.success;
  });
}
