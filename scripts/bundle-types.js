// Keeps of the declarations only what the three entries reach, so that a user's compiler needs no DOM and no provider's SDK.
import { readdirSync, rmSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { rollup } from "rollup";
import { dts } from "rollup-plugin-dts";

const ENTRIES = { index: "client", worker: "worker", workflows: "workflows" };

export async function bundleTypes(dist) {
  const declarations = readdirSync(dist, { recursive: true }).filter((file) => file.endsWith(".d.ts"));
  const bundle = await rollup({
    input: Object.fromEntries(
      Object.entries(ENTRIES).map(([name, folder]) => [name, join(dist, folder, "index.d.ts")]),
    ),
    external: (name) => !name.startsWith(".") && !isAbsolute(name),
    treeshake: { moduleSideEffects: false },
    plugins: [dts()],
    // That a type is reached but not exported is meant.
    onwarn: ({ code, message }) =>
      code === "UNUSED_EXTERNAL_IMPORT" || message.includes("private shared type") || console.error(message),
  });
  await bundle.write({
    dir: join(dist, "types"),
    entryFileNames: "[name].d.ts",
    chunkFileNames: "shared-[hash].d.ts",
    hoistTransitiveImports: false,
  });
  for (const file of declarations) rmSync(join(dist, file));
}
