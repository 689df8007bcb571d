import type { JSX } from "preact";
import type { Caller } from "../api/schemas.js";
import { send, useAction, type ApiError } from "./api.js";
import { Heading, Problem } from "./controls.js";

export const signIn = (token: string): Promise<Caller> => send<Caller>("/api/session", { token });

/** The token of a sign-in link, or undefined if `text` is not such a link. */
export function tokenIn(text: string): string | undefined {
  const [fragment] = /(?<=#)token=[^\s"<>]+/.exec(text) ?? [];
  return new URLSearchParams(fragment).get("token") ?? undefined;
}

type SignInProps = { problem?: ApiError; onSignedIn: (caller: Caller) => void };

export function SignIn({ problem, onSignedIn }: SignInProps): JSX.Element {
  const { busy, error = problem, run } = useAction();
  const submit = (event: JSX.TargetedEvent<HTMLFormElement>) => {
    event.preventDefault();
    const given = new FormData(event.currentTarget).get("token") as string;
    run(() => signIn(tokenIn(given) ?? given).then(onSignedIn));
  };
  return (
    <main class="door">
      <form class="card pad stack" onSubmit={submit}>
        <img src="/icon.svg" alt="" width={40} height={40} />
        <Heading title="Sign in" />
        <p class="muted">Open the sign-in link that you were given, or paste the link or its token here.</p>
        <label for="token">Token</label>
        <input id="token" name="token" type="password" autocomplete="current-password" required />
        <Problem error={error} />
        <button class="primary" aria-disabled={busy}>
          Sign in
        </button>
      </form>
    </main>
  );
}
