import type { FunctionComponent, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { coverageOf, whyNoRule } from "../../src/loop/journal/endpoints.js";
import type { Decision, RequestKind } from "../../src/loop/requests.js";
import type { InboxItem, SiteRule } from "../api/schemas.js";
import { apiPath, pathTo } from "../paths.js";
import { send, useAction, useMayDecide, useMayStart } from "./api.js";
import { localTime, Problem, Shot, TextForm, When } from "./controls.js";
import { Badge } from "./parts.js";
import { Approval, Repeat } from "./request-body.js";
import { Link } from "./router.js";
import { honest, hostOf, type BadgeWords } from "./words.js";
import { useServedAgents } from "./workers.js";

type Outcome = NonNullable<InboxItem["outcome"]>;

interface ChoiceProps<Kind extends RequestKind> {
  item: InboxItem;
  busy: boolean;
  decide: (decision: Decision<Kind>, more?: { text?: string; markSafe?: true }) => void;
}

interface KindView<Kind extends RequestKind> {
  badge: BadgeWords;
  title: (item: InboxItem) => string;
  Body: FunctionComponent<{ item: InboxItem }>;
  Choices: FunctionComponent<ChoiceProps<Kind>>;
}

const KINDS: { [Kind in RequestKind]: KindView<Kind> } = {
  approval: { badge: ["Approval", "info"], title: approvalTitle, Body: Approval, Choices: ApprovalChoices },
  repeat: {
    badge: ["Possible repeat", "warn"],
    title: ({ proposal }) => (proposal?.atFinish ? "Did this arrive?" : "This may have been sent already"),
    Body: Repeat,
    Choices: RepeatChoices,
  },
  question: {
    badge: ["Question", "plain"],
    title: () => "The agent asks",
    Body: ({ item }) => <p class="text quoted lead">{honest(item.summary)}</p>,
    Choices: ({ busy, decide }) => (
      <TextForm label="Your answer" submit="Send answer" busy={busy} onSubmit={(text) => decide("answer", { text })} />
    ),
  },
};

const IN_DOUBT: BadgeWords = ["In doubt", "warn"];

const OUTCOMES: Record<Outcome["decision"], BadgeWords> = {
  approve: ["Approved", "good"],
  reject: ["Rejected", "bad"],
  answer: ["Answered", "good"],
  arrived: ["Marked as already there", "good"],
  resend: ["Allowed to be sent", "good"],
  stop: ["The task was stopped", "bad"],
  expired: ["It expired with no answer", "plain"],
  receipt: ["Withdrawn, because its receipt turned up", "good"],
  closed: ["It is no longer open", "plain"],
};

function approvalTitle({ tool, proposal }: InboxItem): string {
  if (!proposal) return tool ? `Call ${tool}?` : "Go ahead?";
  const { request, action, control = "" } = proposal;
  if (request) return `Send this to ${hostOf(request.url)}?`;
  return `${action.replace(control, () => control.replace(/^(button|link) (?=")/, ""))}?`;
}

function ApprovalChoices({ busy, decide }: ChoiceProps<"approval">): JSX.Element {
  const [rejecting, setRejecting] = useState<boolean>();
  const rejectButton = useRef<HTMLButtonElement>(null);
  useEffect(() => void (rejecting === false && rejectButton.current?.focus()), [rejecting]);
  return rejecting ? (
    <TextForm
      label="Why? The agent is told. (Optional)"
      submit="Reject"
      kind="danger"
      optional
      busy={busy}
      onSubmit={(text) => decide("reject", { text })}
      onCancel={() => setRejecting(false)}
    />
  ) : (
    <div class="buttons">
      <button class="primary" aria-disabled={busy} onClick={() => decide("approve")}>
        Approve
      </button>
      <button ref={rejectButton} onClick={() => setRejecting(true)}>
        Reject…
      </button>
    </div>
  );
}

/** Says what the site rule would cover, before an admin makes it. */
function SavesNothing({ item, busy, decide, onBack }: ChoiceProps<"repeat"> & { onBack: () => void }): JSX.Element {
  const obstacle = whyNoRule(item.write);
  const write = obstacle ? undefined : item.write;
  const notice = useRef<HTMLParagraphElement>(null);
  useEffect(() => notice.current?.focus(), []);
  return (
    <div class="stack">
      <p class="notice warn text" tabIndex={-1} ref={notice}>
        {write
          ? `This makes a site rule, which covers: ${honest(coverageOf(write))} No task will guard those requests ` +
            "against being sent twice. Go on only if none of them ever saves anything."
          : `No site rule can be made, because ${obstacle}.`}
      </p>
      <div class="buttons">
        {write && (
          <button class="danger" aria-disabled={busy} onClick={() => decide("resend", { markSafe: true })}>
            Make the rule and {item.proposal?.atFinish ? "go on" : "send it"}
          </button>
        )}
        <button onClick={onBack}>Back</button>
      </div>
    </div>
  );
}

function RepeatChoices(props: ChoiceProps<"repeat">): JSX.Element {
  const { item, busy, decide } = props;
  const atFinish = item.proposal?.atFinish;
  const mayMakeRule = useMayStart();
  const [makingRule, setMakingRule] = useState<boolean>();
  const ruleButton = useRef<HTMLButtonElement>(null);
  useEffect(() => void (makingRule === false && ruleButton.current?.focus()), [makingRule]);
  if (makingRule) return <SavesNothing {...props} onBack={() => setMakingRule(false)} />;
  const choice = (decision: Decision<"repeat">, words: string, style?: string) => (
    <button class={style} aria-disabled={busy} onClick={() => decide(decision)}>
      {words}
    </button>
  );
  return (
    <div class="buttons">
      {choice("arrived", atFinish ? "It is there: finish" : "It is there: do not send", "primary")}
      {choice("resend", atFinish ? "It is not there: do it again" : "It is not there: send it")}
      {mayMakeRule && (
        <button ref={ruleButton} onClick={() => setMakingRule(true)}>
          This saves nothing…
        </button>
      )}
      {choice("stop", "Stop the task", "danger")}
    </div>
  );
}

/** Tells whoever has answered that no worker is up to act on the answer. It is one line, like the line it replaces. */
function WhetherServed({ task }: Pick<InboxItem, "task">): JSX.Element | null {
  if (useServedAgents(Infinity)?.includes(task.agent) !== false) return null;
  return (
    <p class="row small">
      <Link to={pathTo("tasks", task.id)}>It now waits for a worker: none is up.</Link>
    </p>
  );
}

/** @param within the page that shows the card, which the card then does not link to */
export function RequestCard({ item, within }: { item: InboxItem; within?: "task" | "takeover" }): JSX.Element {
  const { id, kind, task, proposal, screenshot, askedAt, expiresAt } = item;
  const mayDecide = useMayDecide();
  const { title, Body, Choices } = KINDS[kind];
  const badge = proposal?.atFinish ? IN_DOUBT : KINDS[kind].badge;
  const [own, setOwn] = useState<Outcome>();
  const { busy, error, run } = useAction();
  const decide: ChoiceProps<RequestKind>["decide"] = (decision, more) =>
    run(async () => {
      const body = { request: id, decision, ...more };
      const { rule } = await send<{ rule?: SiteRule }>(apiPath("tasks", task.id, "decisions"), body);
      setOwn({ decision, by: "you", text: rule ? `It saves nothing: ${rule.pattern}` : more?.text });
    });
  const said = useRef<HTMLParagraphElement>(null);
  useEffect(() => void (own && said.current?.focus({ preventScroll: true })), [own]);
  const outcome = own ?? item.outcome;
  // The buttons leave their room behind, so that the cards below stay where they are.
  const footer = useRef<HTMLElement>(null);
  if (outcome && footer.current) footer.current.style.minHeight = `${footer.current.getBoundingClientRect().height}px`;
  const [words, tone] = outcome ? OUTCOMES[outcome.decision] : [];
  const picture = within === "takeover" ? undefined : screenshot;
  return (
    <article class={`card request${picture ? " pictured" : ""}`} aria-label={`${badge[0]} ${id} for ${task.id}`}>
      <header class="pad">
        <div class="row">
          <Badge of={badge} />
          {askedAt && (
            <Link class="small muted push" to={pathTo("tasks", task.id, "requests", id)}>
              Asked <When time={askedAt} />
            </Link>
          )}
        </div>
        <h2>{honest(title(item))}</h2>
        {!within && (
          <p class="about">
            <Link to={pathTo("tasks", task.id)}>{task.id}</Link> <span class="muted">{honest(task.instruction)}</span>
          </p>
        )}
      </header>
      {picture && (
        <figure>
          <Shot
            src={picture}
            alt={proposal?.control ? `The page, with ${proposal.control} marked in red` : "The page"}
          />
        </figure>
      )}
      <div class="pad body">
        <Body item={item} />
      </div>
      <footer class="pad" ref={footer}>
        {outcome ? (
          <p class={`notice ${tone} text`} role="status" tabIndex={-1} ref={said}>
            <b>{words}</b>
            {outcome.by && ` by ${outcome.by}`}
            {outcome.at && `, ${localTime(outcome.at)}`}
            {outcome.text ? `: ${honest(outcome.text)}` : "."}
          </p>
        ) : mayDecide ? (
          <>
            <Problem error={error} />
            <Choices item={item} busy={busy} decide={decide} />
          </>
        ) : (
          <p class="muted">Only an approver can answer this.</p>
        )}
        {own && <WhetherServed task={task} />}
        {!outcome && (
          <p class="row small muted">
            {expiresAt && (
              <span>
                Expires <When time={expiresAt} />
              </span>
            )}
            {mayDecide && !within && (
              <Link class="push" to={pathTo("tasks", task.id, "live")}>
                Take over the browser
              </Link>
            )}
          </p>
        )}
      </footer>
    </article>
  );
}
