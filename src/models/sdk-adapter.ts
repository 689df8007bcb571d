import type { AdapterOptions, AssistantTurn, ModelAdapter, ModelReply, ModelRequest, ToolSpec } from "./adapter.js";
import { classified } from "./model-error.js";
import type { ModelInfo } from "./model-info.js";
import { fullName, infoOf } from "./model-table.js";
import { PROVIDERS, type Dialect } from "./provider-table.js";
import { takesNatively } from "./tool-fit.js";

/** What the adapters share: an SDK that is loaded at the first call, a key that is never shown, and classed errors. */
export abstract class SdkAdapter implements ModelAdapter {
  readonly provider: string;
  readonly info: ModelInfo;
  readonly contextWindowTokens: number;
  protected readonly dialect: Dialect;
  readonly #apiKey: string | undefined;
  readonly #baseURL: string | undefined;

  protected constructor(
    usualProvider: string,
    readonly modelId: string,
    apiKey: string | undefined,
    { provider = usualProvider, baseURL, contextWindowTokens, models }: AdapterOptions,
  ) {
    this.provider = provider;
    this.info = infoOf(provider, modelId, models);
    this.contextWindowTokens = contextWindowTokens ?? this.info.contextWindowTokens;
    this.dialect = PROVIDERS.get(provider)?.dialect ?? {};
    this.#apiKey = apiKey;
    this.#baseURL = baseURL;
  }

  abstract complete(request: ModelRequest): Promise<ModelReply>;

  /** The model's name in messages, and on the native items that only it may be sent. */
  protected get source(): string {
    return fullName(this);
  }

  /**
   * Gives a function that makes a request with the SDK's client. An adapter keeps it private, and with it the SDK's types.
   * @param connect its client must not retry by itself
   */
  protected caller<Client>(connect: (apiKey: string | undefined, baseURL: string | undefined) => Promise<Client>) {
    let connecting: Promise<Client> | undefined;
    return async (request: (client: Client) => Promise<ModelReply>): Promise<ModelReply> => {
      const client = await (connecting ??= connect(this.#apiKey, this.#baseURL));
      return classified(this.source, this.#apiKey, () => request(client));
    };
  }

  protected nativeItems<Item>({ native }: AssistantTurn): Item[] | undefined {
    return native?.source === this.source && native.items.length > 0 ? (native.items as Item[]) : undefined;
  }

  /** The tools that go in the provider's own form, and those that go as functions. */
  protected split(tools: readonly ToolSpec[]): { natives: ToolSpec[]; functions: ToolSpec[] } {
    const natives = tools.filter((tool) => takesNatively(this, tool));
    return { natives, functions: tools.filter((tool) => !natives.includes(tool)) };
  }
}
