// The requests that a page shows, and the calls that read and answer one.
import { useState } from "preact/hooks";
import type { Decision } from "../../../src/loop/requests.js";
import type { InboxItem, SiteRule } from "../../api/schemas.js";
import { apiPath } from "../../paths.js";
import { get, send } from "../api.js";

/** `own`: the answer was given on this page. */
export type Outcome = NonNullable<InboxItem["outcome"]> & { own?: true };
export type Card = InboxItem & { outcome?: Outcome };

export const keyOf = ({ id, task }: InboxItem): string => `${id} ${task.id}`;

/** What a person has set on a card, to go with its approval. */
interface Extras {
  strike?: number[];
  ignoreDifferences?: boolean;
}

const extras = new Map<string, Extras>();

/** The same for a card in the inbox and in a review. It is edited in place. */
export function extrasOf(item: InboxItem): Extras {
  const own = extras.get(keyOf(item)) ?? {};
  extras.set(keyOf(item), own);
  return own;
}

export async function readRequest(task: string, request: string): Promise<InboxItem> {
  return (await get<InboxItem>(apiPath("tasks", task, "requests", request))).data;
}

/** @param name who means to answer. @default whoever the page shows */
export async function answer(
  item: InboxItem,
  given: { decision: Decision; text?: string; markSafe?: true },
  name?: string,
): Promise<Outcome> {
  const path = apiPath("tasks", item.task.id, "decisions");
  const body = { request: item.id, ...given, ...(given.decision === "approve" && extrasOf(item)) };
  const { rule, stillNeeds } = await send<{ rule?: SiteRule; stillNeeds?: string }>(path, body, "POST", name);
  const text = rule ? `It saves nothing: ${rule.pattern}` : stillNeeds ? `It still needs ${stillNeeds}.` : given.text;
  return { decision: given.decision, by: "you", text, own: true };
}

/**
 * A list of cards that only grows at its end, since a card that slid under a finger would be approved unread. A card
 * keeps the content that it was first shown with. Only its outcome and what it says of its task can change.
 */
export class Cards {
  private readonly byKey = new Map<string, Card>();
  onChange = (): void => undefined;

  get all(): Card[] {
    return [...this.byKey.values()];
  }

  find(key: string): Card | undefined {
    return this.byKey.get(key);
  }

  take(news: InboxItem): void {
    const card = this.byKey.get(keyOf(news)) ?? news;
    if (card === news || !card.outcome) this.put({ ...card, task: news.task, outcome: news.outcome });
  }

  close(item: InboxItem, outcome: Outcome): void {
    this.put({ ...item, outcome });
  }

  /** Reads again each open card that `isFresh` does not hold for. */
  async refresh(isFresh: (card: Card) => boolean = () => false): Promise<void> {
    const stale = this.all.filter((card) => !card.outcome && !isFresh(card));
    await Promise.all(stale.map(async ({ task, id }) => this.take(await readRequest(task.id, id))));
  }

  private put(card: Card): void {
    this.byKey.set(keyOf(card), card);
    this.onChange();
  }
}

/** Draws the component again whenever the cards change. */
export function useCards(initial: () => Cards = () => new Cards()): Cards {
  const [cards] = useState(initial);
  const [, setTurn] = useState(0);
  cards.onChange = () => setTurn((turn) => turn + 1);
  return cards;
}
