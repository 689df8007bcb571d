// Loaded into a worker with --import. On SIGUSR2 it collects garbage and says how much JavaScript memory is still in use.
process.on("SIGUSR2", () => {
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  console.error(`live ${(heapUsed + arrayBuffers) / 2 ** 20}`);
});
