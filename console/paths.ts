/** A path whose parts may be any text. */
export const pathTo = (...parts: string[]): string => `/${parts.map(encodeURIComponent).join("/")}`;

export const apiPath = (...parts: string[]): string => pathTo("api", ...parts);

/** In a call by cookie, the name that the page shows. In the answer, the name that the cookie has. Both are URL-encoded. */
export const CALLER_HEADER = "x-perdure-caller";
