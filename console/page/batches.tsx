import type { JSX } from "preact";
import type { Batch } from "../api/office-schemas.js";
import { pathTo } from "../paths.js";
import { Empty, Heading, NewLink, Problem, usePage, When } from "./controls.js";
import { Badge } from "./parts.js";
import { Link } from "./router.js";
import { honest, number, rowsWords, type BadgeWords } from "./words.js";
import { useServedAgents } from "./workers.js";

/** @param served the agents that workers serve, once that is known */
export function batchState({ state, failed, waiting, running, agent, finding }: Batch, served?: string[]): BadgeWords {
  if (state === "running" && served?.includes(agent) === false) return ["Has no worker", "warn"];
  if (finding) return ["Finding rows", "info"];
  if (state === "finished") return failed > 0 ? [`${number(failed)} failed`, "bad"] : ["Done", "good"];
  if (state === "running") return waiting > 0 && running === 0 ? ["Waiting", "warn"] : ["Running", "info"];
  return [state === "stopped" ? "Stopped" : "Stopping", "warn"];
}

export function Batches({ address }: { address: URL }): JSX.Element {
  const { data, error, pager } = usePage<Batch>("/api/batches", address);
  const served = useServedAgents();
  return (
    <>
      <Heading title="Batches">
        <NewLink what="batch" />
      </Heading>
      <Problem error={error} />
      {data?.length === 0 && <Empty title="No batches yet">A batch runs one task for each row of a spreadsheet.</Empty>}
      {data && data.length > 0 && (
        <ul class="card list">
          {data.map((batch) => (
            <li key={batch.name}>
              <Link to={pathTo("batches", batch.name)}>
                <span class="what">{honest(batch.instruction.slice(0, 300))}</span>
                <Badge of={batchState(batch, served)} />
                <span class="small muted">
                  {batch.name} · {number(batch.succeeded + batch.failed)} of {rowsWords(batch.rows)} ·{" "}
                  <When time={batch.startedAt} />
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
