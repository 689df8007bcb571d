/** The size of a tab's visible area, in CSS pixels. */
export interface Viewport {
  width: number;
  height: number;
}

/** How a task's tabs are drawn. A screenshot has one pixel for each of the viewport's. */
export interface Display extends Viewport {
  format: "jpeg" | "png";
}

export const USUAL_DISPLAY: Display = { width: 1280, height: 720, format: "jpeg" };

/** The largest image that a model accepts unscaled. A larger image is shrunk, which shifts its coordinates. */
export interface ImageLimits {
  maxEdge?: number;
  maxShortEdge?: number;
  /** Counted in squares of 28 pixels. */
  maxTokens?: number;
  /** In one request. */
  maxCount?: number;
}

const PATCH_PIXELS = 28;

interface Resizable {
  readonly display: Display;
  resize(viewport: Viewport): Promise<void>;
}

/** Sizes a tab so that a model sees its screenshots unscaled. */
export class ViewportManager {
  private readonly original: Viewport;

  constructor(private readonly tab: Resizable) {
    this.original = this.current();
  }

  /** The largest viewport within all the limits that has the shape of `wanted` and is no larger. */
  static fit(wanted: Viewport, ...limits: (ImageLimits | undefined)[]): Viewport {
    for (let width = wanted.width; ; width--) {
      const height = Math.max(1, Math.floor((width * wanted.height) / wanted.width));
      const tokens = Math.ceil(width / PATCH_PIXELS) * Math.ceil(height / PATCH_PIXELS);
      const fits = ({ maxEdge = Infinity, maxShortEdge = Infinity, maxTokens = Infinity }: ImageLimits = {}) =>
        Math.max(width, height) <= maxEdge && Math.min(width, height) <= maxShortEdge && tokens <= maxTokens;
      if (width === 1 || limits.every((each) => fits(each))) return { width, height };
    }
  }

  current(): Viewport {
    const { width, height } = this.tab.display;
    return { width, height };
  }

  async alignToModel(adapter: { info?: { images?: ImageLimits } }): Promise<Viewport> {
    await this.tab.resize(ViewportManager.fit(this.original, adapter.info?.images));
    return this.current();
  }

  restoreOriginal(): Promise<void> {
    return this.tab.resize(this.original);
  }
}
