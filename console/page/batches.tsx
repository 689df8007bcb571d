import type { JSX } from "preact";
import type { Batch } from "../api/office-schemas.js";
import { pathTo } from "../paths.js";
import { usePolled } from "./api.js";
import { Empty, Heading, NewLink, pageIn, Pager, Problem, When } from "./controls.js";
import { Badge } from "./parts.js";
import { Link } from "./router.js";
import { honest, number, rowsWords, type Tone } from "./words.js";

const PAGE_SIZE = 25;

export function batchState({ state, failed, waiting, running }: Batch): [string, Tone] {
  if (state === "finished") return failed > 0 ? [`${number(failed)} failed`, "bad"] : ["Done", "good"];
  if (state === "running") return waiting > 0 && running === 0 ? ["Waiting", "warn"] : ["Running", "info"];
  return [state === "stopped" ? "Stopped" : "Stopping", "warn"];
}

export function Batches({ address }: { address: URL }): JSX.Element {
  const page = pageIn(address);
  const {
    data,
    total = 0,
    error,
  } = usePolled<Batch[]>(`/api/batches?limit=${PAGE_SIZE}&offset=${(page - 1) * PAGE_SIZE}`, 3000);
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
                <Badge of={batchState(batch)} />
                <span class="small muted">
                  {batch.name} · {number(batch.succeeded + batch.failed)} of {rowsWords(batch.rows)} ·{" "}
                  <When time={batch.startedAt} />
                </span>
              </Link>
            </li>
          ))}
        </ul>
      )}
      <Pager page={page} size={PAGE_SIZE} total={total} to={(next) => `/batches?page=${next}`} />
    </>
  );
}
