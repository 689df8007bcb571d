import type { Standing } from "../workflows/definitions.js";
import type { Services } from "./services.js";

/** Where each unfinished task stands, by Temporal's list, which may be a moment behind. */
export async function standingsOf(services: Services): Promise<Map<string, Standing>> {
  const { client, namespace, dataConverter } = await services.temporal();
  const standings = new Map<string, Standing>();
  const query = "WorkflowType = 'perdureTask' AND ExecutionStatus = 'Running'";
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await client.workflowService.listWorkflowExecutions({
      namespace,
      query,
      pageSize: 1000,
      nextPageToken,
    });
    for (const { execution, memo } of page.executions) {
      const sealed = memo?.fields?.perdure;
      // Another store's tasks may share the namespace, and their memos cannot be read.
      const [opened] = await Promise.allSettled([sealed && dataConverter.payloadCodecs?.[0]?.decode([sealed])]);
      const data = opened.status === "fulfilled" ? opened.value?.[0]?.data : undefined;
      const standing = data ? (JSON.parse(Buffer.from(data).toString()) as Standing) : undefined;
      standings.set(execution?.workflowId ?? "", standing ?? { state: "queued", pending: [] });
    }
    nextPageToken = page.nextPageToken;
  } while (nextPageToken.length > 0);
  return standings;
}
