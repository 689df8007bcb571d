import { DefaultFailureConverter } from "@temporalio/common";

/** Puts each failure's message and stack into a payload, which is then encrypted like any other. */
export const failureConverter = new DefaultFailureConverter({ encodeCommonAttributes: true });
