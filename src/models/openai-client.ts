import type OpenAI from "openai";
import { withOwnVariables } from "../system/sdk-variables.js";

const OPENAI = { prefix: "OPENAI_", origin: "https://api.openai.com" };

/** With no key, none is sent. The SDK would otherwise send OPENAI_API_KEY to any server. */
export async function openAiClient(apiKey: string | undefined, baseURL: string | undefined): Promise<OpenAI> {
  const { default: Client } = await import("openai");
  const options = { apiKey: apiKey || "none", baseURL, maxRetries: 0 };
  const keyless = !apiKey && { defaultHeaders: { Authorization: null } };
  return withOwnVariables(OPENAI, baseURL, () => new Client({ ...options, ...keyless }));
}
