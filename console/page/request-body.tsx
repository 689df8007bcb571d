import type { JSX } from "preact";
import type { InboxItem } from "../api/schemas.js";
import { apiPath } from "../paths.js";
import { useMayStart } from "./api.js";
import { localTime } from "./controls.js";
import { extrasOf } from "./inbox/cards.js";
import { SheetRows } from "./inbox/sheet.js";
import { Values } from "./parts.js";
import { ProposalView } from "./proposal.js";
import { fileWords, honest, hostOf } from "./words.js";

type Proposal = NonNullable<InboxItem["proposal"]>;

/** Offers an admin the site rules that would have spared this second request. */
function Ignoring({ item }: { item: InboxItem }): JSX.Element | null {
  const parts = [...new Set(item.proposal?.differences?.flatMap(({ part }) => part ?? []))];
  const extras = extrasOf(item);
  if (!useMayStart() || parts.length === 0 || item.outcome) return null;
  return (
    <label class="row small ignoring">
      <input
        type="checkbox"
        defaultChecked={extras.ignoreDifferences}
        onChange={({ currentTarget }) => (extras.ignoreDifferences = currentTarget.checked)}
      />
      <span class="text">From now on, ignore changes of {honest(parts.join(" and "))} on this site</span>
    </label>
  );
}

export function Approval({ item }: { item: InboxItem }): JSX.Element {
  const { summary, note, proposal, task, approvedBy = [] } = item;
  const signed = approvedBy.length > 0 && (
    <p class="notice info text">Approved so far by {honest(approvedBy.join(" and "))}.</p>
  );
  if (!proposal)
    return (
      <>
        {signed}
        <p class="text">{honest(summary)}</p>
      </>
    );
  const files = proposal.attachments.map((file) => (
    <a href={apiPath("tasks", task.id, "files", file.name)}>{fileWords(file)}</a>
  ));
  return (
    <>
      {note && <p class="notice warn text">{honest(note)}</p>}
      {signed}
      {proposal.sheet && <SheetRows item={item} sheet={proposal.sheet} />}
      <ProposalView proposal={proposal} files={files} />
      <Ignoring item={item} />
      <p class="small muted text">
        On <b>{honest(hostOf(proposal.request?.url ?? proposal.url))}</b>. {honest(proposal.reason)}
      </p>
    </>
  );
}

const LOOKERS: Record<NonNullable<Proposal["looked"]>[number]["by"], string> = {
  page: "Receipts page",
  model: "The model",
  hook: "The reconcile hook",
};

function Looked({ looked = [] }: Pick<Proposal, "looked">): JSX.Element | null {
  if (looked.length === 0) return null;
  return (
    <div class="stack tight">
      <h3>Where Perdure looked</h3>
      <ul class="stack tight">
        {looked.map(({ by, url, found }) => (
          <li class="quoted">
            <p class="small muted text">
              {LOOKERS[by]}
              {url && `: ${honest(url)}`}
            </p>
            <p class="text">{honest(found)}</p>
          </li>
        ))}
      </ul>
    </div>
  );
}

export function Repeat({ item: { summary, proposal } }: { item: InboxItem }): JSX.Element | null {
  if (!proposal) return <p class="text">{honest(summary)}</p>;
  const { url, values, text, action, reason, earlier, atFinish, looked } = proposal;
  if (!earlier) return null;
  const site = honest(hostOf(url));
  const contents = (of: Pick<Proposal, "values" | "text">) =>
    of.values.length > 0 ? (
      <Values values={of.values} />
    ) : (
      <p class="text quoted">{honest(of.text) || "(The page sent it by itself.)"}</p>
    );
  const fate = {
    in_doubt: "No clear answer came back, so it may or may not have gone through.",
    pending: "No answer has come back yet.",
  }[earlier.outcome];
  return (
    <>
      <p>
        On {localTime(earlier.at)} the task sent this to <b>{site}</b>.{" "}
        {fate ?? "The site answered, but the task has lost sight of what came of it."}
      </p>
      {contents(earlier)}
      {atFinish ? (
        <p>The task is about to finish, and first needs to know. Nothing is held back.</p>
      ) : JSON.stringify(values) === JSON.stringify(earlier.values) && (values.length > 0 || text === earlier.text) ? (
        <p>It is about to send the same again. That has been held back.</p>
      ) : (
        <>
          <p>It is now about to send this, which has been held back:</p>
          {contents({ values, text })}
        </>
      )}
      <Looked looked={looked} />
      <p class="notice warn">
        <b>What to check:</b> open {site} yourself, and look for {atFinish ? "it" : "the first one"} in its list,
        history or statement.
        {looked?.length ? " A site can be slow to show what it has received." : ""}
      </p>
      <details>
        <summary>Technical details</summary>
        <Values
          values={[
            { name: "Sent", value: `${earlier.action} (step ${earlier.step})` },
            { name: "Outcome", value: `${earlier.why ?? earlier.outcome} ${reason}` },
            ...(atFinish ? [] : [{ name: "Held", value: action }]),
          ]}
        />
      </details>
    </>
  );
}
