import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Summary } from "../api/schemas.js";
import { pathTo } from "../paths.js";
import { Empty, Heading, NewLink, Problem, queryOf, usePage, When } from "./controls.js";
import { Badge } from "./parts.js";
import { Link, navigate } from "./router.js";
import { honest, stateOf } from "./words.js";

const TYPING_MS = 250;
const STATES = ["waiting", "running", "queued", "paused", "finished"];

const RESULTS = { "": "All results", success: "Done", failure: "Failed", in_doubt: "In doubt" };

/** On the reader's own clock, `later` days after `date`. */
function midnightOf(date: string | undefined, later: number): string {
  const time = new Date(`${date}T00:00`);
  time.setDate(time.getDate() + later);
  return /^\d{4}-\d\d-\d\d$/.test(date ?? "") && !Number.isNaN(time.getTime()) ? time.toISOString() : "";
}

export function Tasks({ address }: { address: URL }): JSX.Element {
  const given = (name: string) => address.searchParams.get(name) ?? "";
  const [search, state, result, from, to] = ["search", "state", "result", "from", "to"].map(given);
  const filters = { search, state, result, since: midnightOf(from, 0), until: midnightOf(to, 1) };
  const { data, error, pager } = usePage<Summary>("/api/tasks", address, { filters });
  const typing = useRef<ReturnType<typeof setTimeout>>();
  const filter = (form: HTMLFormElement | null, afterMs: number) => {
    clearTimeout(typing.current);
    typing.current = setTimeout(() => {
      if (!form?.isConnected) return;
      const filters = Object.fromEntries(new FormData(form)) as Record<string, string>;
      navigate(`/tasks?${queryOf(filters)}`, { replace: true });
    }, afterMs);
  };
  return (
    <>
      <Heading title="Tasks">
        <NewLink what="task" />
      </Heading>
      <form class="filters" role="search" onSubmit={(event) => event.preventDefault()}>
        <input
          type="search"
          name="search"
          aria-label="Search"
          placeholder="Search tasks"
          maxLength={200}
          defaultValue={search}
          onInput={(event) => filter(event.currentTarget.form, TYPING_MS)}
        />
        <select name="state" aria-label="State" value={state} onChange={(event) => filter(event.currentTarget.form, 0)}>
          <option value="">All states</option>
          {STATES.map((each) => (
            <option value={each}>{each.replace(/^./, (letter) => letter.toUpperCase())}</option>
          ))}
        </select>
        <select
          name="result"
          aria-label="Result"
          value={result}
          onChange={(event) => filter(event.currentTarget.form, 0)}
        >
          {Object.entries(RESULTS).map(([value, words]) => (
            <option value={value}>{words}</option>
          ))}
        </select>
        {Object.entries({ from: "Started from", to: "Started up to" }).map(([name, label]) => (
          <label class="row small">
            {label}
            <input
              type="date"
              name={name}
              defaultValue={given(name)}
              onChange={(event) => filter(event.currentTarget.form, TYPING_MS)}
            />
          </label>
        ))}
      </form>
      <Problem error={error} />
      {data?.length === 0 &&
        (Object.values(filters).some(Boolean) ? (
          <Empty title="No task matches">Try fewer words, or other filters.</Empty>
        ) : (
          <Empty title="No tasks yet">
            Those that are started here, by the API or by a command all appear in this list.
          </Empty>
        ))}
      {data && data.length > 0 && (
        <ul class="card list">
          {data.map((task) => (
            <li key={task.id}>
              <Link to={pathTo("tasks", task.id)}>
                <span class="what">{honest(task.instruction.slice(0, 300))}</span>
                <Badge of={stateOf(task)} />
                <span class="small muted">
                  {task.id} · step {task.step} · {task.result?.verified && "verified · "}
                  <When time={task.createdAt} />
                </span>
              </Link>
            </li>
          ))}
        </ul>
      )}
      {pager}
    </>
  );
}
