// Edits to a request, by dotted paths in which -1 is the last of a list.

const keyOf = (owner, key) => (Array.isArray(owner) && key < 0 ? owner.length + Number(key) : key);

const editor = (apply) => (path, value) => (request) => {
  const keys = path.split(".");
  const owner = keys.slice(0, -1).reduce((parent, key) => parent[keyOf(parent, key)], request);
  apply(owner, keyOf(owner, keys.at(-1)), value);
};
export const set = editor((owner, key, value) => (owner[key] = structuredClone(value)));
export const drop = editor((owner, key) => (Array.isArray(owner) ? owner.splice(key, 1) : delete owner[key]));
export const add = editor((owner, key, values) => owner[key].push(...values));
export const change = editor((owner, key, mutate) => mutate(owner[key]));
export const reverse = (path) => change(path, (list) => list.reverse());
export const all =
  (...edits) =>
  (request) =>
    edits.forEach((edit) => edit(request));
