import { EXIT } from "../exit.js";
import { say } from "../output.js";
import { sayIfUnserved } from "../serving.js";
import { withClient } from "../with-client.js";

export default function approve(id: string, flags: { request?: string }): Promise<number> {
  return withClient(async (client) => {
    await client.approve(id, flags);
    say("Approved.");
    await sayIfUnserved(client, id);
    return EXIT.success;
  });
}
