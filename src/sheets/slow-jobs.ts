// The functions that `inThread` can run.
export { formatSheet } from "./format-sheet.js";
export { parseSheet } from "./parse-sheet.js";
