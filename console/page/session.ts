import { useEffect, useState } from "preact/hooks";
import type { Caller } from "../api/schemas.js";
import { CALLER_CHANGED, get, send, shown, SIGNED_OUT, type ApiError } from "./api.js";
import { navigate } from "./router.js";
import { signIn, tokenIn } from "./sign-in.js";

interface Session {
  /** Undefined until it is known, and null if nobody is signed in. */
  caller?: Caller | null;
  /** Why signing in failed. */
  problem?: ApiError;
  /** What the person who is signed in must be told about that. */
  notice?: string;
}

const whoIsCalling = async () => (await get<Caller>("/api/session")).data;

/** Keeps the page's idea of who is signed in the same as the console's. */
export function useSession() {
  const [session, setSession] = useState<Session>({});
  shown.name = session.caller?.name ?? "";
  const enter = (caller: Caller) => setSession({ caller });
  const tell = (notice?: string) => setSession((last) => ({ ...last, notice }));
  useEffect(() => {
    const open = () => {
      const token = tokenIn(location.hash);
      // The link must not stay in the browser's history, or be passed on with the page's address.
      if (token) navigate(location.pathname + location.search, { replace: true });
      (token ? signIn(token) : whoIsCalling()).then(enter, (error: ApiError) =>
        setSession({ caller: null, problem: token || error.status !== 401 ? error : undefined }),
      );
    };
    const follow = (caller: Caller) => {
      const notice = `You are now signed in as ${caller.name}, who signed in to this browser in another tab.`;
      setSession((last) => (last.caller && last.caller.name !== caller.name ? { caller, notice } : last));
    };
    addEventListener(SIGNED_OUT, () => setSession((last) => ({ ...last, caller: null })));
    // If this call fails, the next answer of the console raises the event again.
    addEventListener(CALLER_CHANGED, () => void whoIsCalling().then(follow, () => undefined));
    addEventListener("hashchange", open);
    open();
  }, []);
  const signOut = () =>
    void send("/api/session", {}, "DELETE").then(
      () => setSession({ caller: null }),
      ({ message }: ApiError) => tell(`Signing out failed, and this browser is still signed in. ${message}`),
    );
  return { ...session, enter, signOut, dismiss: () => tell() };
}
