// Runs in the page's own world, in a browser whose disk we cannot read. A page often revokes a generated file's URL
// right after offering it, so the blob is kept for a while.

const KEEP_MS = 60_000;

function install(key: symbol): void {
  const blobs = new Map<string, unknown>();
  const names = new Map<string, string>();
  URL.createObjectURL = new Proxy(URL.createObjectURL.bind(URL), {
    apply(create, _self, [source]: [Blob]) {
      const url = create(source);
      if (source instanceof Blob) blobs.set(url, source);
      return url;
    },
  });
  const later = setTimeout;
  URL.revokeObjectURL = new Proxy(URL.revokeObjectURL.bind(URL), {
    apply(revoke, _self, [url]: [string]) {
      revoke(url);
      later(() => blobs.delete(url), KEEP_MS);
    },
  });
  (window as { navigation?: EventTarget }).navigation?.addEventListener("navigate", (event) => {
    const { downloadRequest: name, destination } = event as Event & {
      downloadRequest: string | null;
      destination: { url: string };
    };
    if (name) names.set(destination.url, name);
  });
  /** The blob behind a URL, or the name that its link gave it. Also searches same-origin child frames. */
  const lookUp = (url: string): unknown => {
    for (let index = 0; !blobs.has(url) && !names.has(url) && index < frames.length; index++) {
      try {
        const found = (Reflect.get(frames[index] as Window, key) as typeof lookUp)(url);
        if (found) return found;
      } catch {
        // That frame is of another origin.
      }
    }
    return blobs.get(url) ?? names.get(url);
  };
  Object.defineProperty(window, key, { value: lookUp });
}

const key = Symbol.for("perdure.download");
if (!(key in window)) install(key);

export {};
