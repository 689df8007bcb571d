import type { ComponentChildren, JSX } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { shown, useAction, useMayStart, usePolled, type ApiError } from "./api.js";
import { isReturning, Link, navigate } from "./router.js";
import { fromNow, number } from "./words.js";

export const localTime = (time: string): string =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

export function When({ time }: { time: string }): JSX.Element {
  return (
    <time dateTime={time} title={localTime(time)}>
      {fromNow(time)}
    </time>
  );
}

/** The heading takes the focus, so that a screen reader says where a link has led. */
export function Heading({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · Perdure`;
    if (!isReturning() || document.activeElement === document.body) heading.current?.focus({ preventScroll: true });
  }, [title]);
  return (
    <div class="row heading">
      <h1 ref={heading} tabIndex={-1}>
        {title}
      </h1>
      {children}
    </div>
  );
}

export function Problem({ error }: { error: ApiError | undefined }): JSX.Element | null {
  return error ? (
    <p class="notice bad" role="alert">
      {error.message}
    </p>
  ) : null;
}

export function Empty({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <div class="card empty">
      <h2>{title}</h2>
      <p class="muted">{children}</p>
    </div>
  );
}

export function Shot({ src, alt }: { src: string; alt: string }): JSX.Element {
  const [lost, setLost] = useState(false);
  if (lost) return <p class="shot lost muted">The screenshot is no longer kept.</p>;
  return (
    <a class="shot" href={src} target="_blank" title="Open at full size">
      <img src={src} alt={alt} width={1280} height={720} loading="lazy" onError={() => setLost(true)} />
    </a>
  );
}

/** Links to the pages before and after the one that `address` shows. The links keep the address's filters. */
export function Pager({ address, size, total }: { address: URL; size: number; total: number }): JSX.Element | null {
  const page = pageIn(address);
  const to = (next: number) => addressOfPage(address, next);
  if (total <= size && page === 1) return null;
  return (
    <nav class="row pager" aria-label="Pages">
      <span class="muted">
        Page {number(page)} of {number(Math.max(page, Math.ceil(total / size)))}
      </span>
      <span class="push" />
      {page > 1 && (
        <Link class="button" to={to(page - 1)}>
          Previous
        </Link>
      )}
      {page * size < total && (
        <Link class="button" to={to(page + 1)}>
          Next
        </Link>
      )}
    </nav>
  );
}

const addressOfPage = ({ pathname, searchParams }: URL, page: number) =>
  `${pathname}?${queryOf({ ...Object.fromEntries(searchParams), page })}`;

/**
 * Goes from a page that has turned out to be empty to the last page that has anything, and says whether it does so.
 * @param total the length of the whole list, if the page is empty
 */
export function useLastPage(address: URL, size: number, total: number | undefined): boolean {
  const last = total === undefined ? Infinity : Math.max(1, Math.ceil(total / size));
  const isBeyond = pageIn(address) > last;
  useEffect(
    () => void (isBeyond && navigate(addressOfPage(address, last), { replace: true })),
    [isBeyond, address.href],
  );
  return isBeyond;
}

export const pageIn = ({ searchParams }: URL): number => Math.max(1, Math.floor(Number(searchParams.get("page"))) || 1);

/** Leaves out the parameters that are empty. */
export const queryOf = (parameters: Record<string, string | number>): string =>
  new URLSearchParams(
    Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, `${value}`]] : [])),
  ).toString();

/** Polls the page of a list that `address` shows, and gives the pager that goes below it. */
export function usePage<T>(path: string, address: URL, { size = 25, everyMs = 3000, filters = {} } = {}) {
  const query = queryOf({ ...filters, limit: size, offset: (pageIn(address) - 1) * size });
  const { data, total = 0, error } = usePolled<T[]>(`${path}?${query}`, everyMs);
  const isBeyond = useLastPage(address, size, data?.length === 0 ? total : undefined);
  // After the move, the empty page is still the latest answer for a moment.
  const isOutdated = isBeyond || (data?.length === 0 && total > 0);
  return { data: isOutdated ? undefined : data, error, pager: <Pager address={address} size={size} total={total} /> };
}

/** What has been typed and not sent. It lasts while the tab is open, so that a move to another page loses nothing. */
const drafts = new Map<string, string>();

interface TextFormProps {
  /** Names what the text is for. The same form on another page shows the same draft. */
  draft: string;
  label: string;
  submit: string;
  kind?: "primary" | "danger";
  optional?: boolean;
  /** The draft is kept if this rejects. */
  onSubmit: (text: string) => Promise<unknown>;
  /** Given for a form that has just been opened, which then takes the focus. */
  onCancel?: () => void;
}

/** It shows its own refusal, below its buttons. */
export function TextForm(props: TextFormProps): JSX.Element {
  const { draft, label, submit, kind = "primary", optional, onSubmit, onCancel } = props;
  const [id, field, key] = [useId(), useRef<HTMLTextAreaElement>(null), `${shown.name}\n${draft}`];
  const [restored] = useState(drafts.get(key) ?? "");
  const { busy, error, run } = useAction();
  useEffect(() => void (onCancel && field.current?.focus()), []);
  const handle = (event: Event) => {
    event.preventDefault();
    run(() => onSubmit(field.current?.value.trim() ?? "").then(() => drafts.delete(key)));
  };
  const cancel = onCancel && (() => (drafts.delete(key), onCancel()));
  return (
    <form class="stack" onSubmit={handle} onKeyDown={({ key }) => key === "Escape" && cancel?.()}>
      <label for={id}>{label}</label>
      <textarea
        id={id}
        ref={field}
        rows={2}
        maxLength={4000}
        required={!optional}
        defaultValue={restored}
        onInput={({ currentTarget }) => drafts.set(key, currentTarget.value)}
      />
      {restored && <p class="notice info">This has not been sent yet. Press “{submit}” to send it.</p>}
      <div class="buttons">
        <button class={kind} aria-disabled={busy}>
          {submit}
        </button>
        {cancel && (
          <button type="button" onClick={cancel}>
            Back
          </button>
        )}
      </div>
      <Problem error={error} />
    </form>
  );
}

export function NewLink({ what }: { what: "task" | "batch" | "schedule" }): JSX.Element | null {
  return useMayStart() ? (
    <Link class="button primary push" to={what === "task" ? "/new" : `/new/${what}`}>
      New {what}
    </Link>
  ) : null;
}
