import type { AdapterOptions, AssistantTurn, ModelAdapter, ModelReply, ModelRequest } from "./adapter.js";
import { classified } from "./model-error.js";

/** What the adapters share: an SDK that is loaded at the first call, a key that is never shown, and classed errors. */
export abstract class SdkAdapter<Client> implements ModelAdapter {
  abstract readonly provider: string;
  readonly contextWindowTokens: number;
  readonly #apiKey: string | undefined;
  readonly #baseURL: string | undefined;
  #client: Promise<Client> | undefined;

  protected constructor(
    readonly modelId: string,
    apiKey: string | undefined,
    { baseURL, contextWindowTokens }: AdapterOptions,
    usualWindow: number,
  ) {
    this.#apiKey = apiKey;
    this.#baseURL = baseURL;
    this.contextWindowTokens = contextWindowTokens ?? usualWindow;
  }

  abstract complete(request: ModelRequest): Promise<ModelReply>;

  /** The client must not retry by itself. */
  protected abstract connect(apiKey: string | undefined, baseURL: string | undefined): Promise<Client>;

  /** The model's name in messages, and on the native items that only it may be sent. */
  protected get source(): string {
    return `${this.provider}/${this.modelId}`;
  }

  protected async call(request: (client: Client) => Promise<ModelReply>): Promise<ModelReply> {
    const client = await (this.#client ??= this.connect(this.#apiKey, this.#baseURL));
    return classified(this.source, this.#apiKey, () => request(client));
  }

  protected nativeItems<Item>({ native }: AssistantTurn): Item[] | undefined {
    return native?.source === this.source && native.items.length > 0 ? (native.items as Item[]) : undefined;
  }
}
