import type { JSX } from "preact";
import type { NamedValue } from "../../../src/loop/requests.js";
import type { InboxItem } from "../../api/schemas.js";
import { localTime } from "../controls.js";
import { Values } from "../parts.js";
import { Repeat } from "../request-body.js";
import { honest, hostOf } from "../words.js";

type Difference = { name: string; first: string; held: string };

/** Fields that share a name, such as those of an invoice's lines, are numbered from the second on. */
function byName(values: NamedValue[]): Map<string, string> {
  const counts = new Map<string, number>();
  return new Map(
    values.map(({ name, value }) => {
      const nth = (counts.get(name) ?? 0) + 1;
      counts.set(name, nth);
      return [nth > 1 ? `${name} (${nth})` : name, value];
    }),
  );
}

/** How a repeat's held write differs from the write in doubt. It is empty for any other request. */
export function differencesIn({ kind, proposal }: InboxItem): Difference[] {
  if (kind !== "repeat" || !proposal?.earlier || proposal.atFinish) return [];
  const { earlier, values, text, action } = proposal;
  const [first, held] = [byName(earlier.values), byName(values)];
  return [
    ...[...new Set([...first.keys(), ...held.keys()])].map((name) => ({
      name,
      first: first.get(name) ?? "",
      held: held.get(name) ?? "",
    })),
    { name: "Text on the page", first: earlier.text, held: text },
    { name: "Request", first: earlier.action, held: action },
  ].filter(({ first, held }) => first !== held);
}

export function repeatTitle(item: InboxItem): string {
  if (item.proposal?.atFinish) return "Did this arrive?";
  return differencesIn(item).length > 0 ? "Did the first one arrive?" : "This may have been sent already";
}

/** When the held write is not the one in doubt, the question is about the first alone, and the second is set apart. */
export function RepeatBody({ item }: { item: InboxItem }): JSX.Element {
  const differences = differencesIn(item);
  const { earlier, url = "", looked = [], reason } = item.proposal ?? {};
  if (!earlier || differences.length === 0) return <Repeat item={item} />;
  const site = honest(hostOf(url));
  const cell = (value: string) => <td class="text">{honest(value) || <span class="muted">empty</span>}</td>;
  return (
    <>
      <p>
        On {localTime(earlier.at)} the task sent this to <b>{site}</b>:
      </p>
      <Values values={earlier.values} />
      {earlier.values.length === 0 && <p class="text quoted">{honest(earlier.text || earlier.action)}</p>}
      <p class="notice warn">
        <b>What to check:</b> open {site} yourself, and look for exactly that in its list, history or statement.
      </p>
      {looked.map(({ url, found }) => (
        <p class="small text quoted">{honest(`Perdure looked${url ? ` at ${url}` : ""}: ${found}`)}</p>
      ))}
      <table class="differences">
        <caption>A second one is held back, and it is not the same</caption>
        <thead>
          <tr>
            <th scope="col">What differs</th>
            <th scope="col">The first</th>
            <th scope="col">The second</th>
          </tr>
        </thead>
        <tbody>
          {differences.map(({ name, first, held }) => (
            <tr>
              <th scope="row">{honest(name) || "(no name)"}</th>
              {cell(first)}
              {cell(held)}
            </tr>
          ))}
        </tbody>
      </table>
      <p class="small">
        <b>If the first is there,</b> the second is not sent now. The agent is told, and can still send it.
      </p>
      <p class="small">
        <b>If the first is not there,</b> the second is sent, with its own values. That does not send the first: the
        agent is told that it is missing.
      </p>
      {reason && <p class="small muted text">{honest(reason)}</p>}
    </>
  );
}
