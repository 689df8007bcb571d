import { isGrpcServiceError, ServiceError } from "@temporalio/client";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { ConflictError, NotFoundError, UsageError, TemporalUnreachableError } from "../src/base/errors.js";
import { RepeatedRowsError } from "../src/batches/repeated-rows.js";
import { UnknownEncodingError, type Reading } from "../src/sheets/sheet-text.js";
import { isDamage, StoreError } from "../src/store/backend.js";

/** An answer of the API that is not a success. */
export class Refusal extends Error {
  constructor(
    readonly status: ContentfulStatusCode,
    message: string,
    readonly details: { field?: string; retryAfterMs?: number; readings?: Reading[]; batch?: string } = {},
  ) {
    super(message);
  }
}

/** Undefined for an error that nobody foresaw. */
export function refusalOf(error: Error): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (error instanceof NotFoundError) return new Refusal(404, `There is no such ${error.missing ?? "task"}.`);
  if (error instanceof UnknownEncodingError)
    return new Refusal(400, `The file cannot be used: ${error.problem}. Choose its encoding.`, {
      field: "encoding",
      readings: error.readings(),
    });
  if (error instanceof RepeatedRowsError)
    return new Refusal(409, error.message, { field: "runAgain", batch: error.batch });
  if (error instanceof ConflictError) return new Refusal(409, error.message);
  if (isDamage(error)) return new Refusal(404, "That is no longer in the store.");
  if (error instanceof StoreError) return new Refusal(503, "The store cannot be reached now.");
  if (error instanceof TemporalUnreachableError || error instanceof ServiceError || isGrpcServiceError(error))
    return new Refusal(503, "The Temporal server cannot be reached now.");
  return error instanceof UsageError ? new Refusal(400, error.message) : undefined;
}
