import type { AdapterOptions, AssistantTurn, ModelAdapter, ModelReply, ModelRequest, ToolSpec } from "./adapter.js";
import { classifyErrors } from "./model-error.js";
import type { ModelInfo } from "./model-info.js";
import { fullName, infoOf } from "./model-table.js";
import { PROVIDERS, type Dialect } from "./provider-table.js";
import { takesNatively } from "./tool-fit.js";

/** The adapters' base: it loads the SDK at the first call, hides the key, and classifies errors. */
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

  /** The model's name in errors and on its native items. */
  protected get source(): string {
    return fullName(this);
  }

  /**
   * An adapter keeps the returned function private, so that the SDK's types stay out of its declarations.
   * @param connect its client must not retry
   */
  protected caller<Client>(connect: (apiKey: string | undefined, baseURL: string | undefined) => Promise<Client>) {
    let connecting: Promise<Client> | undefined;
    return async (request: (client: Client) => Promise<ModelReply>): Promise<ModelReply> => {
      const client = await (connecting ??= connect(this.#apiKey, this.#baseURL));
      return classifyErrors(this.source, this.#apiKey, () => request(client));
    };
  }

  protected nativeItems<Item>({ native }: AssistantTurn): Item[] | undefined {
    return native?.source === this.source && native.items.length > 0 ? (native.items as Item[]) : undefined;
  }

  protected split(tools: readonly ToolSpec[]): { natives: ToolSpec[]; functions: ToolSpec[] } {
    const natives = tools.filter((tool) => takesNatively(this, tool));
    return { natives, functions: tools.filter((tool) => !natives.includes(tool)) };
  }
}
