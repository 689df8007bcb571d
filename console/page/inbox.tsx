import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { InboxItem } from "../api/schemas.js";
import { apiPath, pathTo } from "../paths.js";
import { get, usePolled, useRepeated, type ApiError } from "./api.js";
import { Empty, Heading, pageIn, Pager, Problem } from "./controls.js";
import { RequestCard } from "./request-card.js";
import { Link } from "./router.js";
import { number } from "./words.js";

const PAGE_SIZE = 20;

const keyOf = ({ id, task }: InboxItem) => `${id} ${task.id}`;
const addressOf = (task: string, request: string) => apiPath("tasks", task, "requests", request);

/** Answered cards stay in place, since a card that slid under a finger would be approved unread. */
export function Inbox({ address, onCount }: { address: URL; onCount: (count: number) => void }): JSX.Element {
  const page = pageIn(address);
  const [{ items, total = 0, error }, setState] = useState<{ items?: InboxItem[]; total?: number; error?: ApiError }>(
    {},
  );
  const [shown] = useState(() => new Map<string, InboxItem>());
  const tick = async (isCurrent: () => boolean) => {
    try {
      const { data, total } = await get<InboxItem[]>(
        `/api/requests?limit=${PAGE_SIZE}&offset=${(page - 1) * PAGE_SIZE}`,
      );
      const listed = new Set(data.map(keyOf));
      for (const [key, item] of shown) {
        if (listed.has(key) || item.outcome) continue;
        const { outcome } = (await get<InboxItem>(addressOf(item.task.id, item.id))).data;
        shown.set(key, { ...item, outcome });
      }
      for (const item of data) if (!shown.has(keyOf(item))) shown.set(keyOf(item), item);
      if (isCurrent()) setState({ items: [...shown.values()], total });
    } catch (error) {
      if (isCurrent()) setState((last) => ({ ...last, error: error as ApiError }));
    }
  };
  useRepeated(tick, 2000, []);
  useEffect(() => void (items && onCount(total)), [items && total]);
  return (
    <>
      <Heading title="Inbox">
        {items && total > 0 && <span class="muted">{number(total)} waiting, oldest first</span>}
      </Heading>
      {items?.length === 0 && (
        <Empty title="Nothing is waiting for you">When a task needs an approval or an answer, it appears here.</Empty>
      )}
      <div class="stack wide">
        {items?.map((item) => (
          <RequestCard key={keyOf(item)} item={item} />
        ))}
      </div>
      <Pager address={address} size={PAGE_SIZE} total={total} />
      <div class="floating">
        <Problem error={error} />
      </div>
    </>
  );
}

type RequestProps = { task: string; request: string; within?: "task" | "takeover" };

export function OneRequest({ task, request, within }: RequestProps): JSX.Element {
  const { data, error } = usePolled<InboxItem>(addressOf(task, request), within ? Infinity : 2000);
  return data ? <RequestCard item={data} within={within} /> : <Problem error={error} />;
}

export function RequestPage({ task, request }: RequestProps): JSX.Element {
  return (
    <>
      <Heading title="Request">
        <Link class="button push" to={pathTo("tasks", task)}>
          See the task
        </Link>
      </Heading>
      <OneRequest task={task} request={request} />
    </>
  );
}
