// What the Responses and Chat Completions protocols share.

export const bearer = (headers) => /^Bearer (.+)/.exec(headers.authorization)?.[1];

export function errorBody({ status, message, code = status === 401 ? "invalid_api_key" : null }) {
  return { error: { message, type: status >= 500 ? "server_error" : "invalid_request_error", param: null, code } };
}

/** These protocols have no flag for a failed call, so the result's first word stands for one. */
export const resultOf = (id, text) => ({ id, ok: !text.startsWith("Error: "), text });

/** A brain gives a string in order to send arguments that are not valid JSON. */
export const argumentsOf = (input) => (typeof input === "string" ? input : JSON.stringify(input));
