import { ignoreErrors } from "../src/base/ignore-errors.js";
import type { StatusMemo } from "../workflows/definitions.js";
import type { Services } from "./services.js";

/** Where each unfinished task stands, by Temporal's list, which may be a moment behind. */
export async function statusMemosOf(services: Services): Promise<Map<string, StatusMemo>> {
  const { client, namespace, dataConverter } = await services.temporal();
  const memos = new Map<string, StatusMemo>();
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
      const opened = await ignoreErrors(sealed && dataConverter.payloadCodecs?.[0]?.decode([sealed]));
      const data = opened?.[0]?.data;
      const statusMemo = data ? (JSON.parse(Buffer.from(data).toString()) as StatusMemo) : undefined;
      memos.set(execution?.workflowId ?? "", statusMemo ?? { state: "queued", pending: [] });
    }
    nextPageToken = page.nextPageToken;
  } while (nextPageToken.length > 0);
  return memos;
}
