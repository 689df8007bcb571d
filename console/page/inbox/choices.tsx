// The buttons and forms that answer each kind of request.
import type { ComponentChildren, FunctionComponent, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { coverageOf, whyNoRule } from "../../../src/loop/journal/endpoints.js";
import type { Decision, RequestKind } from "../../../src/loop/requests.js";
import type { InboxItem } from "../../api/schemas.js";
import { useMayStart } from "../api.js";
import { TextForm } from "../controls.js";
import { honest } from "../words.js";
import { keyOf } from "./cards.js";
import { differencesIn } from "./repeat.js";

interface ChoiceProps {
  item: InboxItem;
  busy: boolean;
  /** For a button. The card shows a refusal. */
  decide: (decision: Decision, more?: { markSafe: true }) => void;
  /** For a form, which shows a refusal itself. */
  write: (decision: Decision, text: string) => Promise<void>;
  /** The checkbox that chooses an approval, to be answered with others. */
  chooser?: ComponentChildren;
}

export const CHOICES: Record<RequestKind, FunctionComponent<ChoiceProps>> = {
  approval: ApprovalChoices,
  repeat: RepeatChoices,
  question: ({ item, write }) => (
    <TextForm draft={keyOf(item)} label="Your answer" submit="Send answer" onSubmit={(text) => write("answer", text)} />
  ),
};

function ApprovalChoices({ item, busy, decide, write, chooser }: ChoiceProps): JSX.Element {
  const [rejecting, setRejecting] = useState<boolean>();
  const rejectButton = useRef<HTMLButtonElement>(null);
  useEffect(() => void (rejecting === false && rejectButton.current?.focus()), [rejecting]);
  return rejecting ? (
    <TextForm
      draft={keyOf(item)}
      label="Why? The agent is told. (Optional)"
      submit="Reject"
      kind="danger"
      optional
      onSubmit={(text) => write("reject", text)}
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
      {chooser}
    </div>
  );
}

/** Says what the site rule would cover, before an admin makes it. */
function SavesNothing({ item, busy, decide, onBack }: ChoiceProps & { onBack: () => void }): JSX.Element {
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

function RepeatChoices(props: ChoiceProps): JSX.Element {
  const { item, busy, decide } = props;
  const [there, notThere] = item.proposal?.atFinish
    ? ["It is there: finish", "It is not there: do it again"]
    : differencesIn(item).length > 0
      ? ["The first is there", "The first is not there"]
      : ["It is there: do not send", "It is not there: send it"];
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
      {choice("arrived", there, "primary")}
      {choice("resend", notThere)}
      {mayMakeRule && (
        <button ref={ruleButton} onClick={() => setMakingRule(true)}>
          This saves nothing…
        </button>
      )}
      {choice("stop", "Stop the task", "danger")}
    </div>
  );
}
