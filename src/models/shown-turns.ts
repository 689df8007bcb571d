import type { AssistantTurn, ModelRequest, Picture, ToolCall, ToolResult, Turn, UserTurn } from "./adapter.js";

/** Marks an id that we made up, and that no provider has seen. */
export const OUR_ID = "local_";

export interface ShownResult extends Omit<ToolResult, "images"> {
  images: string[];
}

/** A user's turn as it is sent, with just the pictures that are still to be shown, in base64. */
export interface ShownTurn extends Omit<UserTurn, "results" | "screenshot"> {
  results: ShownResult[];
  screenshot?: string;
}

/** How old pictures leave a model's requests. */
interface Forgetting {
  /** So many screenshots are always kept. */
  keep: number;
  /** The rest leave this many at a time: one a step would change the request's beginning, and no cache would hit. */
  batch: number;
  /** In all, for a server that takes few. */
  maxCount?: number;
  /** Whether the images of this call are the model's way to see the page, and so leave as screenshots do. */
  isScreenshot?: (result: ToolResult) => boolean;
}

export const USUAL_FORGETTING: Forgetting = { keep: 2, batch: 8 };

/** The turns as the model `source` is sent them. With no `forgetting`, no picture ever leaves. */
export async function shownTurns(
  request: ModelRequest,
  source: string,
  forgetting: Forgetting | undefined,
): Promise<(ShownTurn | AssistantTurn)[]> {
  const dropped = forgetting ? picturesToDrop(request, forgetting) : new Set();
  const load = (pictures: Picture[]) => Promise.all(pictures.flatMap((each) => (dropped.has(each) ? [] : each())));
  const show = async ({ images: asked = [], ...result }: ToolResult): Promise<ShownResult> => {
    const images = await load(asked);
    const note = images.length < asked.length ? " (Its image is no longer shown.)" : "";
    return { ...result, images, text: result.text + note };
  };
  return Promise.all(
    withOwnIds(request.turns, source).map(async (turn) => {
      if (turn.role === "assistant") return turn;
      const [screenshot] = await load(turn.screenshot ? [turn.screenshot] : []);
      return { ...turn, screenshot, results: await Promise.all(turn.results.map(show)) };
    }),
  );
}

function picturesToDrop(
  { turns, toolResultImageReplayLimit: limit = false, keepScreenshots }: ModelRequest,
  how: Forgetting,
): Set<Picture> {
  const keep = how.keep === Infinity ? how.keep : (keepScreenshots ?? how.keep);
  const { batch, maxCount = Infinity, isScreenshot = () => false } = how;
  const ours = turns.filter((turn) => turn.role === "user");
  const imagesIn = (results: ToolResult[]) => results.flatMap((result) => result.images ?? []);
  const views = ours.map(({ results, screenshot }) => [
    ...imagesIn(results.filter(isScreenshot)),
    ...(screenshot ? [screenshot] : []),
  ]);
  const pictured = views.filter((view) => view.length > 0);
  const asked = imagesIn(ours.flatMap(({ results }) => results.filter((result) => !isScreenshot(result))));
  const spare = Math.max(0, pictured.length - keep);
  const dropped = new Set([
    ...pictured.slice(0, spare - (spare % batch)).flat(),
    ...asked.slice(0, limit === false ? 0 : Math.max(0, asked.length - limit)),
  ]);
  const all = ours.flatMap(({ results, screenshot }) => [...imagesIn(results), ...(screenshot ? [screenshot] : [])]);
  for (const picture of all.filter((each) => !dropped.has(each)).slice(0, -maxCount)) dropped.add(picture);
  return dropped;
}

/** Another model's ids may be too long for this one, have characters that it refuses, or be used twice. */
function withOwnIds(turns: Turn[], source: string): Turn[] {
  const isForeign = (turn: Turn | undefined) => turn?.role === "assistant" && turn.native?.source !== source;
  return turns.map((turn, at) => {
    const replyAt = turn.role === "assistant" ? at : at - 1;
    if (!isForeign(turns[replyAt])) return turn;
    const renamed = (call: ToolCall, index: number) => ({ ...call, id: `${OUR_ID}${replyAt}_${index}` });
    if (turn.role === "assistant") return { ...turn, native: undefined, calls: turn.calls.map(renamed) };
    return {
      ...turn,
      results: turn.results.map((result, index) => ({ ...result, call: renamed(result.call, index) })),
    };
  });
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

export function mediaTypeOf(base64: string): "image/png" | "image/jpeg" {
  return base64.startsWith("iVBOR") ? "image/png" : "image/jpeg";
}

export function dataUrlOf(base64: string): string {
  return `data:${mediaTypeOf(base64)};base64,${base64}`;
}
