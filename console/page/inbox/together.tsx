// Choosing several approvals in the inbox.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Decision } from "../../../src/loop/requests.js";
import type { InboxItem } from "../../api/schemas.js";
import { keyOf, type Cards } from "./cards.js";
import { Review } from "./review.js";

const [FIRST_BUTTON, HINT] = ["approve-chosen", "chosen-hint"];

type ChooserProps = { item: InboxItem; isChosen: boolean; onChange: (isChosen: boolean) => void };

export function Chooser({ item, isChosen, onChange }: ChooserProps): JSX.Element {
  return (
    <label class="button chooser">
      <input
        type="checkbox"
        aria-label={`Choose the approval for ${item.task.id}`}
        aria-describedby={HINT}
        checked={isChosen}
        onChange={({ currentTarget }) => onChange(currentTarget.checked)}
        onKeyUp={({ key }) => key === "Enter" && document.getElementById(FIRST_BUTTON)?.focus()}
      />
      Choose
    </label>
  );
}

type TogetherProps = { cards: Cards; chosen: string[]; setChosen: (chosen: string[]) => void };

/** The bar with what can be done to the chosen approvals. It floats, so that no card moves when it appears. */
export function Together({ cards, chosen, setChosen }: TogetherProps): JSX.Element {
  const [decision, setDecision] = useState<Decision<"approval">>();
  const open = cards.all.filter(({ kind, outcome }) => kind === "approval" && !outcome).map(keyOf);
  const words = chosen.length > 0 ? `${chosen.length} chosen` : "";
  const replaceChosen = (left: string[]) => {
    setChosen(left);
    // The bar goes, and the focus must not go with it.
    if (left.length === 0) document.querySelector("h1")?.focus({ preventScroll: true });
  };
  return (
    <>
      <p id={HINT} hidden>
        To answer the chosen approvals together, press Enter.
      </p>
      <p class="unseen" role="status">
        {words}
      </p>
      {chosen.length > 0 && (
        <section class="card together" aria-label="Chosen approvals">
          <b>{words}</b>
          <button class="quiet" onClick={() => setChosen([...new Set([...chosen, ...open])])}>
            Choose all shown
          </button>
          <button class="quiet" onClick={() => replaceChosen([])}>
            Clear
          </button>
          <div class="buttons">
            <button id={FIRST_BUTTON} class="primary" onClick={() => setDecision("approve")}>
              Approve {chosen.length}…
            </button>
            <button onClick={() => setDecision("reject")}>Reject {chosen.length}…</button>
          </div>
        </section>
      )}
      {decision && (
        <Review
          cards={cards}
          chosen={chosen}
          decision={decision}
          onClose={(wasSent) => {
            setDecision(undefined);
            if (wasSent) replaceChosen([]);
          }}
        />
      )}
    </>
  );
}
