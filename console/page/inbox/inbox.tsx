import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { InboxItem } from "../../api/schemas.js";
import { get, shown, useMayDecide, useRepeated, type ApiError } from "../api.js";
import { Empty, Heading, pageIn, Pager, Problem, useLastPage } from "../controls.js";
import { RequestCard } from "../request-card.js";
import { visitId } from "../router.js";
import { number } from "../words.js";
import { Cards, keyOf, useCards } from "./cards.js";
import { Footer } from "./footer.js";
import { Chooser, Together } from "./together.js";

const PAGE_SIZE = 20;

/** An inbox as it was left. `chosen` has the keys of the cards that are to be answered together. */
interface Kept {
  owner: string;
  cards: Cards;
  chosen: string[];
  total?: number;
}

let latest: Kept | undefined;

/** Back leads to the same cards in the same places, with the same ones chosen. A link to the inbox begins afresh. */
function keptInbox(): Kept {
  const owner = `${visitId()} ${shown.name}`;
  return (latest = latest?.owner === owner ? latest : { owner, cards: new Cards(), chosen: [] });
}

export function Inbox({ address, onCount }: { address: URL; onCount: (count: number) => void }): JSX.Element {
  const [kept] = useState(keptInbox);
  const cards = useCards(() => kept.cards);
  const [total, setTotal] = useState(kept.total);
  const [chosen, setChosen] = useState(kept.chosen);
  const [error, setError] = useState<ApiError>();
  Object.assign(kept, { total, chosen });
  const mayDecide = useMayDecide();
  const read = async () => {
    const offset = (pageIn(address) - 1) * PAGE_SIZE;
    const { data, total } = await get<InboxItem[]>(`/api/requests?limit=${PAGE_SIZE}&offset=${offset}`);
    for (const item of data) cards.take(item);
    setTotal(total);
    const listed = new Set(data.map(keyOf));
    await cards.refresh((card) => listed.has(keyOf(card)));
  };
  useRepeated(() => read().then(() => setError(undefined), setError), 2000, []);
  useEffect(() => void (total !== undefined && onCount(total)), [total]);
  const items = cards.all;
  const isBeyond = useLastPage(address, PAGE_SIZE, items.length === 0 ? total : undefined);
  const choose = (key: string, wanted: boolean) =>
    setChosen((last) => [...last.filter((each) => each !== key), ...(wanted ? [key] : [])]);
  return (
    <>
      <Heading title="Inbox">{total ? <span class="muted">{number(total)} waiting, oldest first</span> : null}</Heading>
      {total === 0 && items.length === 0 && !isBeyond && (
        <Empty title="Nothing is waiting for you">When a task needs an approval or an answer, it appears here.</Empty>
      )}
      <div class="stack wide">
        {items.map((item) => {
          const key = keyOf(item);
          return (
            <RequestCard key={key} item={item}>
              <Footer
                item={item}
                chooser={<Chooser item={item} isChosen={chosen.includes(key)} onChange={(is) => choose(key, is)} />}
                onAnswered={(outcome) => (cards.close(item, outcome), choose(key, false))}
              />
            </RequestCard>
          );
        })}
      </div>
      <div class="inbox-end">{!isBeyond && <Pager address={address} size={PAGE_SIZE} total={total ?? 0} />}</div>
      <div class="floating stack">
        <Problem error={error} />
        {mayDecide && <Together cards={cards} chosen={chosen} setChosen={setChosen} />}
      </div>
    </>
  );
}
