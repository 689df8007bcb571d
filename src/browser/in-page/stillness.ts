/** A frame with no script, or one that leaves its page, never answers. */
const ANSWER_LIMIT_MS = 3500;

let touched: Window | null = null;

export function noteTouched(element: Element): void {
  touched = element.ownerDocument.defaultView;
}

/** Waits for the frame that last had input to become still, as `watch.ts` does for the page. */
export async function frameStill(actionAgeMs: number): Promise<void> {
  const view = touched;
  if (!view || view === top || view.closed) return;
  await new Promise((resolve) => {
    try {
      for (const type of ["perdure-stilled", "pagehide"]) view.addEventListener(type, resolve, { once: true });
      const watched = !view.dispatchEvent(new CustomEvent("perdure-still", { detail: actionAgeMs, cancelable: true }));
      setTimeout(resolve, watched ? ANSWER_LIMIT_MS : 0);
    } catch {
      // The frame has navigated to another origin.
      resolve(undefined);
    }
  });
}

/** Resolves once a scroll has been drawn. Only then is input routed by the new positions. */
export function drawn(): Promise<unknown> {
  return new Promise((resolve) => {
    requestAnimationFrame(() => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    setTimeout(resolve, 200);
  });
}

/** Resolves once the page has had one frame in which to react to a scroll. */
export function nextFrame(): Promise<unknown> {
  return new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, 100);
  });
}
