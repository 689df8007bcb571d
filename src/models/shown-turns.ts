import type { AssistantTurn, ModelRequest, Picture, ToolCall, ToolResult, Turn, UserTurn } from "./adapter.js";

export const LOCAL_ID_PREFIX = "local_";

export interface ShownResult extends Omit<ToolResult, "images"> {
  images: string[];
}

/** A user turn as it is sent, with the remaining pictures in base64. */
export interface ShownTurn extends Omit<UserTurn, "results" | "screenshot"> {
  results: ShownResult[];
  screenshot?: string;
}

interface Pruning {
  /** How many screenshots are always kept. */
  keep: number;
  /** Older screenshots are dropped this many at a time, since each drop invalidates the prompt cache. */
  batch: number;
  /** The server's limit on images in a request. */
  maxCount?: number;
  isScreenshot?: (result: ToolResult) => boolean;
}

export const DEFAULT_PRUNING: Pruning = { keep: 2, batch: 8 };

/** The turns as they are sent to the model `source`. Without `pruning`, every picture is kept. */
export async function shownTurns(
  request: ModelRequest,
  source: string,
  pruning: Pruning | undefined,
): Promise<(ShownTurn | AssistantTurn)[]> {
  const dropped = pruning ? picturesToDrop(request, pruning) : new Set();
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
  how: Pruning,
): Set<Picture> {
  const keep = how.keep === Infinity ? how.keep : (keepScreenshots ?? how.keep);
  const { batch, maxCount = Infinity, isScreenshot = () => false } = how;
  const userTurns = turns.filter((turn) => turn.role === "user");
  const imagesIn = (results: ToolResult[]) => results.flatMap((result) => result.images ?? []);
  const views = userTurns.map(({ results, screenshot }) => [
    ...imagesIn(results.filter(isScreenshot)),
    ...(screenshot ? [screenshot] : []),
  ]);
  const pictured = views.filter((view) => view.length > 0);
  const asked = imagesIn(userTurns.flatMap(({ results }) => results.filter((result) => !isScreenshot(result))));
  const excess = Math.max(0, pictured.length - keep);
  const dropped = new Set([
    ...pictured.slice(0, excess - (excess % batch)).flat(),
    ...asked.slice(0, limit === false ? 0 : Math.max(0, asked.length - limit)),
  ]);
  const all = userTurns.flatMap(({ results, screenshot }) => [
    ...imagesIn(results),
    ...(screenshot ? [screenshot] : []),
  ]);
  for (const picture of all.filter((each) => !dropped.has(each)).slice(0, -maxCount)) dropped.add(picture);
  return dropped;
}

/** Another model's call ids may be too long for this model, have characters that it refuses, or repeat. */
function withOwnIds(turns: Turn[], source: string): Turn[] {
  const isForeign = (turn: Turn | undefined) => turn?.role === "assistant" && turn.native?.source !== source;
  return turns.map((turn, at) => {
    const replyAt = turn.role === "assistant" ? at : at - 1;
    if (!isForeign(turns[replyAt])) return turn;
    const renamed = (call: ToolCall, index: number) => ({ ...call, id: `${LOCAL_ID_PREFIX}${replyAt}_${index}` });
    if (turn.role === "assistant") return { ...turn, native: undefined, calls: turn.calls.map(renamed) };
    return {
      ...turn,
      results: turn.results.map((result, index) => ({ ...result, call: renamed(result.call, index) })),
    };
  });
}

/** For a protocol that takes no image in a tool result. */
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
