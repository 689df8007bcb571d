import { createContext } from "preact";
import { useCallback, useContext, useEffect, useState } from "preact/hooks";
import type { Caller, Reading, Refused } from "../api/schemas.js";
import { CALLER_HEADER } from "../paths.js";

export const SIGNED_OUT = "perdure-signed-out";
/** Somebody else has signed in, in another tab. */
export const CALLER_CHANGED = "perdure-caller-changed";

/** The name that the page shows. The console refuses a write if the cookie has come to stand for another. */
export const shown = { name: "" };

export const CallerContext = createContext<Caller>({ name: "", role: "viewer" });
export const useMayDecide = (): boolean => useContext(CallerContext).role !== "viewer";
export const useMayStart = (): boolean => useContext(CallerContext).role === "admin";

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly field?: string,
    /** For a file whose encoding is not known: how it would read in each. */
    readonly readings?: Reading[],
    /** For rows that have been sent before: the batch that sent them. */
    readonly batch?: string,
  ) {
    super(message);
  }
}

interface Answer<T> {
  data: T;
  /** The length of the whole list, if `data` is a page of a list. */
  total: number;
}

type Init = Omit<RequestInit, "headers"> & { headers?: Record<string, string> };

/** @param name who means to make the call */
export async function request(path: string, init: Init = {}, name = shown.name): Promise<Response> {
  const headers = { ...init.headers, [CALLER_HEADER]: encodeURIComponent(name) };
  const response = await fetch(path, { ...init, headers }).catch(() => {
    throw new ApiError(0, "The console cannot be reached. Check your connection.");
  });
  const actual = response.headers.get(CALLER_HEADER);
  if (actual && shown.name && decodeURIComponent(actual) !== shown.name && path !== "/api/session")
    dispatchEvent(new Event(CALLER_CHANGED));
  if (response.ok || response.status === 304) return response;
  if (response.status === 401) dispatchEvent(new Event(SIGNED_OUT));
  const refusal = (await response.json().catch(() => ({}))) as Partial<Refused>;
  const { error = `The console answered ${response.status}.`, field, readings, batch } = refusal;
  throw new ApiError(response.status, error, field, readings, batch);
}

export async function get<T>(path: string): Promise<Answer<T>> {
  const response = await request(path);
  return { data: (await response.json()) as T, total: Number(response.headers.get("x-total-count")) };
}

export async function send<T>(path: string, body: object = {}, method = "POST", name = shown.name): Promise<T> {
  const init = { method, headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await request(path, init, name);
  return (await response.json()) as T;
}

/** Sends the options with the files that are chosen in the form, each under its field's name. */
export async function upload<T>(path: string, form: HTMLFormElement, options: object): Promise<T> {
  const body = new FormData();
  body.set("options", JSON.stringify(options));
  for (const [field, file] of new FormData(form)) {
    if (typeof file === "string" || !file.name) continue;
    // A file that was saved again since it was chosen cannot be read, and sending it would look like a lost connection.
    const content = await file.arrayBuffer().catch(() => {
      throw new ApiError(0, "The file has changed or moved since it was chosen. Choose it again.", field);
    });
    body.append(field, new Blob([content]), file.name);
  }
  return (await (await request(path, { method: "POST", body })).json()) as T;
}

/** Calls `tick` now, and then again each time that `ms` have passed since it ended, while the page is in view. */
export function useRepeated(tick: (isCurrent: () => boolean) => Promise<void>, ms: number, keys: unknown[]): void {
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let live = true;
    const round = async (first: boolean) => {
      if (first || !document.hidden) await tick(() => live);
      if (live && ms < Infinity) timer = setTimeout(() => void round(false), ms);
    };
    void round(true);
    return () => {
      live = false;
      clearTimeout(timer);
    };
  }, [ms, ...keys]);
}

interface Polled<T> extends Partial<Answer<T>> {
  error?: ApiError;
  refresh: () => void;
}

/** The latest answer stays while a newer one cannot be had. */
export function usePolled<T>(path: string, ms = Infinity): Polled<T> {
  const [state, setState] = useState<Omit<Polled<T>, "refresh">>({});
  const [turn, setTurn] = useState(0);
  const tick = async (isCurrent: () => boolean) => {
    const news = await get<T>(path).catch((error: ApiError) => ({ error }));
    if (isCurrent()) setState((last) => ({ ...last, error: undefined, ...news }));
  };
  useRepeated(tick, ms, [path, turn]);
  return { ...state, refresh: useCallback(() => setTurn((last) => last + 1), []) };
}

/** For a button or a form: whether its work is under way, and why that last failed. */
export function useAction(): { busy: boolean; error?: ApiError; run: (work: () => Promise<unknown>) => void } {
  const [state, setState] = useState<{ busy: boolean; error?: ApiError }>({ busy: false });
  const run = (work: () => Promise<unknown>) => {
    if (state.busy) return;
    setState({ busy: true });
    work().then(
      () => setState({ busy: false }),
      (error: ApiError) => setState({ busy: false, error }),
    );
  };
  return { ...state, run };
}
