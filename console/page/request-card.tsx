import type { ComponentChildren, FunctionComponent, JSX } from "preact";
import type { RequestKind } from "../../src/loop/requests.js";
import type { InboxItem } from "../api/schemas.js";
import { pathTo } from "../paths.js";
import { Shot, When } from "./controls.js";
import { FormPicture } from "./form-picture.js";
import { differencesIn, RepeatBody, repeatTitle } from "./inbox/repeat.js";
import { Badge } from "./parts.js";
import { Approval } from "./request-body.js";
import { Link } from "./router.js";
import { honest, hostOf, type BadgeWords } from "./words.js";

interface KindView {
  badge: BadgeWords;
  title: (item: InboxItem) => string;
  Body: FunctionComponent<{ item: InboxItem }>;
}

const KINDS: Record<RequestKind, KindView> = {
  approval: { badge: ["Approval", "info"], title: approvalTitle, Body: Approval },
  repeat: { badge: ["Possible repeat", "warn"], title: repeatTitle, Body: RepeatBody },
  question: {
    badge: ["Question", "plain"],
    title: () => "The agent asks",
    Body: ({ item }) => <p class="text quoted lead">{honest(item.summary)}</p>,
  },
};

const IN_DOUBT: BadgeWords = ["In doubt", "warn"];

function approvalTitle({ tool, proposal }: InboxItem): string {
  if (!proposal) return tool ? `Call ${tool}?` : "Go ahead?";
  const { request, action, control = "", differences, overview } = proposal;
  const name = control.replace(/^(button|link) (?=")/, "");
  if (differences) return "This has changed since it was approved";
  if (proposal.sheet) return "Approve this sheet?";
  if (!request) return `${action.replace(control, () => name)}?`;
  return name && overview && !overview.readRequest ? `Go ahead with ${name}?` : `Send this to ${hostOf(request.url)}?`;
}

interface CardProps {
  item: InboxItem;
  /** Where the card is shown, if not in the inbox or on its own page. */
  within?: "task" | "takeover" | "review";
  /** The card's footer. */
  children: ComponentChildren;
}

/** What a request asks. */
export function RequestCard({ item, within, children }: CardProps): JSX.Element {
  const { id, kind, task, proposal, screenshot, askedAt } = item;
  const { title, Body } = KINDS[kind];
  const badge = proposal?.atFinish ? IN_DOUBT : KINDS[kind].badge;
  // A repeat's picture is of the held write, and would mislead when the question is about a different one.
  const picture =
    within === "takeover" || within === "review" || differencesIn(item).length > 0 ? undefined : screenshot;
  const alt = proposal?.control ? `The page, with ${proposal.control} marked in red` : "The page";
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
        {(!within || within === "review") && (
          <p class="about">
            <Link to={pathTo("tasks", task.id)}>{task.id}</Link> <span class="muted">{honest(task.instruction)}</span>
          </p>
        )}
      </header>
      <div class="pad body">
        <Body item={item} />
      </div>
      {picture && (
        <figure>
          {proposal?.crop ? (
            <FormPicture src={picture} alt={alt} crop={proposal.crop} />
          ) : (
            <Shot src={picture} alt={alt} />
          )}
        </figure>
      )}
      {children}
    </article>
  );
}
