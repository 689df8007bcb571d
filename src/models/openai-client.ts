import type OpenAI from "openai";

/** With no key it sends none. The SDK would otherwise take OpenAI's from the environment, whatever the server. */
export async function openAiClient(apiKey: string | undefined, baseURL: string | undefined): Promise<OpenAI> {
  const { default: Client } = await import("openai");
  return new Client({
    apiKey: apiKey || "none",
    baseURL,
    maxRetries: 0,
    ...(baseURL && { organization: null, project: null }),
    ...(!apiKey && { defaultHeaders: { Authorization: null } }),
  });
}
