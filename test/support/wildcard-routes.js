/** Lets the keys of `startSite`'s routes have a `*`, which stands for any text but a slash. */
export function withWildcards(routes) {
  const patterns = Object.entries(routes).map(([key, route]) => {
    const parts = key.split("*").map((part) => part.replace(/[^\w\s]/g, "\\$&"));
    return { pattern: new RegExp(`^${parts.join("[^/]*")}$`), route };
  });
  return new Proxy({}, { get: (_, key) => patterns.find(({ pattern }) => pattern.test(String(key)))?.route });
}
