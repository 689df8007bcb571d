import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Step } from "../api/schemas.js";
import { apiPath } from "../paths.js";
import { get, useAction, useRepeated } from "./api.js";
import { Empty, localTime, Problem, Shot } from "./controls.js";
import { StepCard } from "./parts.js";

const PAGE_SIZE = 20;
/** All but the last two steps are final. */
const LIVE_STEPS = 3;

interface Page {
  steps: Step[];
  earlier: string | null;
}

export function Timeline({ id, finished }: { id: string; finished: boolean }): JSX.Element {
  const [shown, setShown] = useState<Page>();
  const [held] = useState<{ page?: Page }>({});
  const { busy, error, run } = useAction();
  const read = async (query: string) => (await get<Page>(`${apiPath("tasks", id, "steps")}?${query}`)).data;
  const show = (page: Page) => setShown((held.page = page));
  const follow = async () => {
    const newest = held.page?.steps[0]?.step ?? Infinity;
    const joins = ({ steps }: Page) => newest < Infinity && (steps.at(-1)?.step ?? Infinity) <= newest;
    let page = await read(`limit=${held.page ? LIVE_STEPS : PAGE_SIZE}`);
    if (held.page && !joins(page)) page = await read(`limit=${PAGE_SIZE}`);
    if (!held.page || !joins(page)) return show(page);
    const oldest = page.steps.at(-1)?.step ?? 0;
    const kept = held.page.steps.filter(({ step }) => step < oldest);
    show({ steps: [...page.steps, ...kept], earlier: kept.length > 0 ? held.page.earlier : page.earlier });
  };
  // The task's own page says so when the console cannot be reached.
  useRepeated(() => follow().catch(() => undefined), finished ? Infinity : 1000, []);
  const more = () =>
    run(async () => {
      const { steps, earlier } = await read(`limit=${PAGE_SIZE}&before=${shown?.earlier}`);
      show({ steps: [...(held.page?.steps ?? []), ...steps], earlier });
    });
  if (shown?.steps.length === 0)
    return (
      <Empty title="No steps">
        {finished ? "It took none, or they are no longer kept." : "The task is waiting for a worker or a browser."}
      </Empty>
    );
  return (
    <>
      <ol class="stack">
        {shown?.steps.map((step) => (
          <StepCard
            key={step.step}
            step={step}
            time={localTime}
            picture={<Shot src={step.screenshot ?? ""} alt={`The page after step ${step.step}`} />}
          />
        ))}
      </ol>
      <Problem error={error} />
      {shown?.earlier && (
        <button aria-disabled={busy} onClick={more}>
          Show earlier steps
        </button>
      )}
    </>
  );
}
