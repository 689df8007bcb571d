import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { pathTo } from "../../paths.js";
import { useRepeated, type ApiError } from "../api.js";
import { Heading, Problem } from "../controls.js";
import { RequestCard } from "../request-card.js";
import { Link } from "../router.js";
import { keyOf, readRequest, useCards } from "./cards.js";
import { Footer } from "./footer.js";

interface Props {
  task: string;
  /** The ids of the requests to show. The card of a request that leaves this list stays. */
  requests: string[];
  within?: "task" | "takeover";
  /** The cards are read again at once when this changes. */
  version?: string;
}

export function TaskRequests({ task, requests, within, version }: Props): JSX.Element {
  const cards = useCards();
  const [error, setError] = useState<ApiError>();
  const read = async () => {
    await cards.refresh();
    for (const request of requests)
      if (!cards.all.some(({ id }) => id === request)) cards.take(await readRequest(task, request));
  };
  useRepeated(() => read().then(() => setError(undefined), setError), 2000, [requests.join(), version]);
  return (
    <>
      {cards.all.map((item) => (
        <RequestCard key={keyOf(item)} item={item} within={within}>
          <Footer item={item} isInTask={within !== undefined} onAnswered={(outcome) => cards.close(item, outcome)} />
        </RequestCard>
      ))}
      {/* A task's own page says so when the console cannot be reached. */}
      {!(within && error?.status === 0) && <Problem error={error} />}
    </>
  );
}

export function RequestPage({ task, request }: { task: string; request: string }): JSX.Element {
  return (
    <>
      <Heading title="Request">
        <Link class="button push" to={pathTo("tasks", task)}>
          See the task
        </Link>
      </Heading>
      <div class="stack">
        <TaskRequests task={task} requests={[request]} />
      </div>
    </>
  );
}
