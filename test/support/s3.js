import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AwsClient } from "aws4fetch";
import { ensureProgram } from "../../dist/src/system/program-cache.js";
import { condaProgram } from "./conda.js";
import { sparePort } from "./ports.js";
import { eventually } from "./waiting.js";

export const SEAWEEDFS = condaProgram("seaweedfs", "weed");

/** A real S3 server on loopback that checks signatures, with one bucket. Returns the environment that names it. */
export async function startS3(t) {
  const weed = await ensureProgram(SEAWEEDFS, process.env);
  const folder = mkdtempSync(join(tmpdir(), "pt-s3-"));
  const [accessKey, secretKey] = ["test-access", "test-secret"];
  const identity = {
    name: "test",
    credentials: [{ accessKey, secretKey }],
    actions: ["Admin", "Read", "Write", "List"],
  };
  writeFileSync(join(folder, "s3.json"), JSON.stringify({ identities: [identity] }));
  const names = ["master", "volume", "filer", "s3"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  const ports = {};
  for (const name of names) ports[name] = await sparePort();
  const args = [
    ...[
      "server",
      "-s3",
      `-dir=${folder}`,
      "-ip=127.0.0.1",
      "-ip.bind=127.0.0.1",
      `-s3.config=${join(folder, "s3.json")}`,
    ],
    ...[
      "-master.telemetry=false",
      "-master.raftHashicorp",
      "-master.volumeSizeLimitMB=64",
      "-volume.max=100",
      "-s3.port.iceberg=0",
    ],
    ...Object.entries(ports).map(([name, port]) => `-${name}=${port}`),
  ];
  const server = spawn(weed, args, {
    cwd: folder,
    stdio: ["ignore", "ignore", "pipe"],
    env: { PATH: process.env.PATH, TMPDIR: folder },
  });
  let log = "";
  server.stderr.on("data", (text) => (log = (log + text).slice(-2000)));
  const exited = once(server, "exit");
  t.after(async () => {
    server.kill("SIGKILL");
    await exited;
    rmSync(folder, { recursive: true, force: true });
  });
  const endpoint = `http://127.0.0.1:${ports["s3.port"]}`;
  const client = new AwsClient({
    accessKeyId: accessKey,
    secretAccessKey: secretKey,
    service: "s3",
    region: "us-east-1",
    retries: 0,
  });
  const put = (path, body) =>
    client.fetch(`${endpoint}/${path}`, { method: "PUT", body }).then(
      ({ ok }) => ok,
      () => false,
    );
  await eventually(async () => {
    if (server.exitCode !== null) throw new Error(`The S3 server exited: ${log}`);
    await put("office");
    return put("office/ready", "x".repeat(2000));
  }, "the S3 server");
  return {
    PERDURE_STORE: "s3://office/perdure",
    AWS_ENDPOINT_URL: endpoint,
    AWS_ACCESS_KEY_ID: accessKey,
    AWS_SECRET_ACCESS_KEY: secretKey,
  };
}
