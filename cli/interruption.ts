import { EXIT } from "./exit.js";

/** npm passes a terminal's Ctrl-C on to its child, which has already had it. That echo is not a second press. */
const ECHO_MS = 500;

/** Aborts on the first Ctrl-C, SIGTERM or hang-up, so that the caller can stop in good order. A second ends the process. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  let first: number | undefined;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => {
      if (Date.now() - (first ??= Date.now()) > ECHO_MS) process.exit(EXIT.interrupted);
      controller.abort();
    });
  }
  return controller.signal;
}
