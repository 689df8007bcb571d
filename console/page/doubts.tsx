import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { count } from "../../src/base/text.js";
import { labelOf } from "../../src/loop/journal/writes.js";
import type { Doubt, Settled } from "../api/schemas.js";
import { apiPath, pathTo } from "../paths.js";
import { send, useAction, useMayDecide, usePolled } from "./api.js";
import { Empty, Heading, Problem, queryOf, usePage, When } from "./controls.js";
import { Values } from "./parts.js";
import { Link } from "./router.js";
import { honest } from "./words.js";

const ANSWERS = {
  arrived: {
    offer: "It arrived…",
    question: "Did you find it on the site? For 30 days, no task will send it again unless a person allows that.",
    confirm: "Yes, it arrived",
    done: "Settled: it arrived.",
  },
  absent: {
    offer: "It is absent…",
    question: "Are you sure that it is not on the site? A task that waits to send it will then do so.",
    confirm: "Yes, it is absent",
    done: "Settled: it is absent.",
  },
};
type Answer = keyof typeof ANSWERS;

function Answers({ doubt: { task, id } }: { doubt: Doubt }): JSX.Element {
  const [chosen, setChosen] = useState<Answer>();
  const [settled, setSettled] = useState<Settled>();
  const { busy, error, run } = useAction();
  if (chosen && settled) {
    const { released, stillWaiting } = settled;
    return (
      <p class="notice" role="status">
        {ANSWERS[chosen].done} {released.length > 0 && `${count(released.length, "waiting task")} can go on. `}
        {stillWaiting.length > 0 &&
          `The inbox still has ${count(stillWaiting.length, "task")} that would send the same.`}
      </p>
    );
  }
  const settle = () =>
    run(() => send<Settled>(apiPath("tasks", task, "settle"), { answer: chosen, doubt: id }).then(setSettled));
  return (
    <>
      {chosen ? (
        <div class="buttons notice warn">
          <span>{ANSWERS[chosen].question}</span>
          <button key="confirm" aria-disabled={busy} onClick={settle}>
            {ANSWERS[chosen].confirm}
          </button>
          <button onClick={() => setChosen(undefined)}>Back</button>
        </div>
      ) : (
        <div class="buttons">
          {(["arrived", "absent"] as const).map((answer) => (
            <button key={answer} onClick={() => setChosen(answer)}>
              {ANSWERS[answer].offer}
            </button>
          ))}
        </div>
      )}
      <Problem error={error} />
    </>
  );
}

function Card({ doubt }: { doubt: Doubt }): JSX.Element {
  const { task, id, at, why, control, values, text, others, ended } = doubt;
  const mayDecide = useMayDecide();
  return (
    <article class="card pad stack" aria-label={`Doubt ${id}`}>
      <h2 class="text">{honest(control ?? labelOf(doubt))}</h2>
      <p class="muted text">
        <Link to={pathTo("tasks", task)}>{task}</Link> sent {honest(labelOf(doubt))} <When time={at} />.
        {why && ` It is in doubt because ${honest(why)}.`}
        {others > 0 && ` The answer also counts for ${count(others, "other write")} of the same action.`}
      </p>
      {values.length > 0 ? <Values values={values} /> : text && <p class="text quoted">{honest(text)}</p>}
      {ended ? (
        mayDecide && <Answers doubt={doubt} />
      ) : (
        <p class="small muted">Its task has not ended. If the task needs an answer, it asks in the inbox.</p>
      )}
    </article>
  );
}

/** The doubts of one task that has ended. */
export function TaskDoubts({ id }: { id: string }): JSX.Element {
  const { data, error } = usePolled<Doubt[]>(`/api/doubts?${queryOf({ task: id })}`);
  return (
    <>
      <Problem error={error} />
      {data?.map((doubt) => (
        <Card key={doubt.id} doubt={doubt} />
      ))}
    </>
  );
}

export function Doubts({ address }: { address: URL }): JSX.Element {
  // It is not polled, since a card that slid under a finger would be settled unread.
  const { data, error, pager } = usePage<Doubt>("/api/doubts", address, { everyMs: Infinity });
  return (
    <>
      <Heading title="Doubts" />
      <Problem error={error} />
      {data?.length === 0 && (
        <Empty title="Nothing is in doubt">When nobody knows whether a write reached its site, it appears here.</Empty>
      )}
      <div class="stack wide">
        {data?.map((doubt) => (
          <Card key={`${doubt.id} ${doubt.task}`} doubt={doubt} />
        ))}
      </div>
      {pager}
    </>
  );
}
