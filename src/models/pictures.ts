import type { ModelRequest, Picture, ToolResult, Turn, UserTurn } from "./adapter.js";

const KEPT_SCREENSHOTS = 2;
const SCREENSHOT_BATCH = 8;

export interface ShownResult extends Omit<ToolResult, "images"> {
  images: string[];
}

/** A user's turn as it is sent, with just the pictures that are still to be shown, in base64. */
export interface ShownTurn extends Pick<UserTurn, "role" | "text"> {
  results: ShownResult[];
  screenshot?: string;
}

/**
 * Old screenshots leave eight at a time: one a step would change the request's beginning at every step, and no prompt
 * cache would ever hit.
 */
export async function withPictures(
  { turns, toolResultImageReplayLimit: limit = false }: ModelRequest,
  keepAll = false,
): Promise<(ShownTurn | Exclude<Turn, UserTurn>)[]> {
  const ours = turns.filter((turn) => turn.role === "user");
  const screenshots = ours.flatMap((turn) => turn.screenshot ?? []);
  const images = ours.flatMap((turn) => turn.results.flatMap((result) => result.images ?? []));
  const spare = Math.max(0, screenshots.length - KEPT_SCREENSHOTS);
  const dropped = new Set<Picture>([
    ...screenshots.slice(0, spare - (spare % SCREENSHOT_BATCH)),
    ...images.slice(0, limit === false ? 0 : Math.max(0, images.length - limit)),
  ]);
  const load = (pictures: Picture[]) =>
    Promise.all(pictures.flatMap((each) => (keepAll || !dropped.has(each) ? each() : [])));
  const show = async ({ images: asked = [], ...result }: ToolResult): Promise<ShownResult> => {
    const shown = await load(asked);
    return {
      ...result,
      images: shown,
      text: result.text + (shown.length < asked.length ? " (Its image is no longer shown.)" : ""),
    };
  };
  return Promise.all(
    turns.map(async (turn) => {
      if (turn.role === "assistant") return turn;
      const [screenshot] = await load(turn.screenshot ? [turn.screenshot] : []);
      return { ...turn, screenshot, results: await Promise.all(turn.results.map(show)) };
    }),
  );
}

/** For a protocol that takes no image in a result: the results' images, the text and the screenshot, in order. */
export function contentOf({ results, text, screenshot }: ShownTurn): ({ text: string } | { image: string })[] {
  const asked = results.flatMap(({ call, images }) => {
    return images.length > 0
      ? [{ text: `From your call of ${call.name}:` }, ...images.map((image) => ({ image }))]
      : [];
  });
  return [...asked, { text }, ...(screenshot ? [{ image: screenshot }] : [])];
}
