import type { ProtoFailure } from "@temporalio/common";
import type { Temporal } from "./services.js";

/** The message of a failure as the server reports it, which is encrypted. */
export async function messageOfFailure(
  { dataConverter }: Temporal,
  failure: ProtoFailure,
): Promise<string | undefined> {
  const { encodedAttributes: sealed, message } = failure;
  const [opened] = (sealed && (await dataConverter.payloadCodecs?.[0]?.decode([sealed]))) ?? [];
  if (!opened?.data) return message ?? undefined;
  return (JSON.parse(Buffer.from(opened.data).toString()) as { message?: string }).message;
}
