import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { UNKNOWN_SITE } from "../../src/loop/journal/endpoints.js";
import type { SiteRule } from "../api/schemas.js";
import { apiPath, pathTo } from "../paths.js";
import { send, useAction, useMayStart, usePolled } from "./api.js";
import { Empty, Heading, Problem, When } from "./controls.js";
import { Badge } from "./parts.js";
import { Link } from "./router.js";
import { honest, type BadgeWords } from "./words.js";

const KINDS: Record<SiteRule["kind"], BadgeWords> = {
  saves_nothing: ["Saves nothing", "info"],
  unreadable: ["Cannot be read", "warn"],
};

function Rule({ rule, onChange }: { rule: SiteRule; onChange: () => void }): JSX.Element {
  const { id, origin, kind, pattern, covers, by, at, task } = rule;
  const mayForget = useMayStart();
  const [asked, setAsked] = useState(false);
  const { busy, error, run } = useAction();
  const forget = () =>
    run(() => send(apiPath("sites", origin ?? UNKNOWN_SITE, "rules", id), {}, "DELETE").then(onChange));
  return (
    <article class="card pad stack" aria-label={`Rule ${id}`}>
      <div class="row">
        <Badge of={KINDS[kind]} />
        <span class="small muted push">{id}</span>
      </div>
      <p class="text">{honest(covers)}</p>
      {pattern && <pre>{honest(pattern)}</pre>}
      {at && task && (
        <p class="small muted">
          Made by {by} <When time={at} />, in answer to <Link to={pathTo("tasks", task)}>{task}</Link>
        </p>
      )}
      {mayForget && (
        <div class={`buttons${asked ? " notice bad" : ""}`}>
          {asked && <span>Forget this rule? Its requests will count as writes again.</span>}
          <button class="danger" key="forget" aria-disabled={busy} onClick={asked ? forget : () => setAsked(true)}>
            {asked ? "Yes, forget it" : "Forget…"}
          </button>
          {asked && <button onClick={() => setAsked(false)}>Back</button>}
        </div>
      )}
      <Problem error={error} />
    </article>
  );
}

export function Sites(): JSX.Element {
  // It is not polled, since a listing may have to read every stored result.
  const { data, error, refresh } = usePolled<SiteRule[]>("/api/sites");
  return (
    <>
      <Heading title="Sites" />
      <Problem error={error} />
      {data?.length === 0 && (
        <Empty title="No site rules yet">
          When an admin answers a possible repeat with “This saves nothing”, the rule appears here.
        </Empty>
      )}
      <div class="stack wide">
        {[...new Set(data?.map(({ origin }) => origin))].map((site) => (
          <section class="stack" key={site ?? UNKNOWN_SITE}>
            <h2 class="text">{site ?? "Unknown site"}</h2>
            {data?.map((rule) => rule.origin === site && <Rule key={rule.id} rule={rule} onChange={refresh} />)}
          </section>
        ))}
      </div>
    </>
  );
}
