import { AwsClient } from "aws4fetch";
import { XMLParser } from "fast-xml-parser";
import { z } from "zod";
import { messageOf, UsageError } from "../base/errors.js";
import { StoreError, type Backend } from "./backend.js";

const REQUEST_TIMEOUT_MS = 20_000;
/** Retries after a 5xx or 429, which a healthy server gives now and then. Together they take under a second. */
const RETRIES = 4;

const xml = new XMLParser({ parseTagValue: false, isArray: (name) => name === "Contents" });
const listing = z.object({
  ListBucketResult: z.object({
    Contents: z.array(z.object({ Key: z.string() })).default([]),
    NextContinuationToken: z.string().optional(),
  }),
});

/** A bucket on S3, or on any server that speaks its protocol and honours `If-None-Match`. */
export class S3Backend implements Backend {
  private readonly client: AwsClient;
  private readonly bucketUrl: string;
  private readonly prefix: string;

  /** @param location `s3://BUCKET` or `s3://BUCKET/PREFIX` */
  constructor(
    readonly location: string,
    env: NodeJS.ProcessEnv,
  ) {
    const [, bucket, prefix = ""] = /^s3:\/\/([a-z0-9.-]{3,63})(?:\/([\w./-]*?))?\/?$/.exec(location) ?? [];
    if (!bucket) throw new UsageError(`The store "${location}" is not of the form s3://BUCKET or s3://BUCKET/PREFIX.`);
    const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
    if (!accessKeyId || !secretAccessKey) {
      throw new UsageError(`The store ${location} needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.`);
    }
    const region = env.AWS_REGION || "us-east-1";
    const endpoint = env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL;
    const sessionToken = env.AWS_SESSION_TOKEN;
    this.client = new AwsClient({
      accessKeyId,
      secretAccessKey,
      sessionToken,
      region,
      service: "s3",
      retries: RETRIES,
    });
    this.bucketUrl = `${endpoint?.replace(/\/$/, "") || `https://s3.${region}.amazonaws.com`}/${bucket}`;
    this.prefix = prefix && `${prefix}/`;
  }

  async get(key: string): Promise<Buffer | undefined> {
    const { status, body } = await this.send("GET", key, { accept: [404] });
    return status === 404 ? undefined : body;
  }

  async put(key: string, bytes: Buffer): Promise<void> {
    await this.send("PUT", key, { body: bytes });
  }

  async create(key: string, bytes: Buffer): Promise<boolean> {
    const { status } = await this.send("PUT", key, { body: bytes, headers: { "if-none-match": "*" }, accept: [412] });
    // A try that was answered with an error may have been carried out.
    return status !== 412 || (await this.get(key))?.equals(bytes) === true;
  }

  async list(folder: string): Promise<string[]> {
    const keys: string[] = [];
    const query = new URLSearchParams({ "list-type": "2", delimiter: "/", prefix: `${this.prefix}${folder}/` });
    for (;;) {
      const { body } = await this.send("GET", folder, { url: `${this.bucketUrl}?${query.toString()}` });
      const page = listing.parse(xml.parse(body)).ListBucketResult;
      keys.push(...page.Contents.map(({ Key }) => Key.slice(this.prefix.length)));
      if (!page.NextContinuationToken) return keys;
      query.set("continuation-token", page.NextContinuationToken);
    }
  }

  async delete(key: string): Promise<void> {
    await this.send("DELETE", key, { accept: [404] });
  }

  private async send(method: string, key: string, request: Request): Promise<{ status: number; body: Buffer }> {
    const { url = `${this.bucketUrl}/${this.prefix}${key}`, headers, accept = [] } = request;
    let response: Response;
    let body: Buffer;
    try {
      const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
      response = await this.client.fetch(url, {
        method,
        headers,
        signal,
        body: request.body && new Uint8Array(request.body),
      });
      body = Buffer.from(await response.arrayBuffer());
    } catch (error) {
      const cause = messageOf(error instanceof Error ? (error.cause ?? error) : error);
      throw new StoreError(`Cannot reach the store ${this.location} at ${this.bucketUrl}: ${cause}`, true);
    }
    const { ok, status } = response;
    const code = ok ? "" : (/<Code>(\w+)<\/Code>/.exec(body.toString())?.[1] ?? "");
    if (ok || (accept.includes(status) && code !== "NoSuchBucket")) return { status, body };
    throw new StoreError(`The store ${this.location} answered ${method} ${key} with ${status} ${code}`.trim(), true);
  }
}

interface Request {
  url?: string;
  headers?: Record<string, string>;
  body?: Buffer;
  /** Error statuses that are an answer rather than a fault. */
  accept?: number[];
}
