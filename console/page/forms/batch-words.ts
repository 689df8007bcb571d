// The labels of the batch form's fields, by the flags that the API's messages name.
import { ApiError } from "../api.js";

export const LABELS = {
  "--key": "Key column",
  "--id": "Name",
  "--sheet": "Sheet",
  "--encoding": "Encoding",
  "--retry-failed": "Retry failed rows that sent nothing",
  "--run-again": "Run rows that may have been sent before",
  "--reset-settings": "Drop the settings and rules that are not in this form",
  "--resend": "Run again",
  "--approve-once": "Approve the whole sheet with one answer",
  "--ask-before": "Ask before",
  "--file": "What each row's document is called",
  "--find": "Finding the rows",
  "--from": "Path of the sheet",
  "--overlap": "During a run",
};

/** What stands in quotes is a sheet's or a person's own text, and stays. */
export const withLabels = (message: string): string =>
  message.replace(/"(?:[^"\\]|\\.)*"|(--[a-z-]+)(?:=\S*[^\s.])?/g, (whole, flag: string | undefined) =>
    flag !== undefined && flag in LABELS ? `“${LABELS[flag as keyof typeof LABELS]}”` : whole,
  );

export const inFormWords = ({ status, message, field }: ApiError): ApiError =>
  new ApiError(status, withLabels(message), field);
