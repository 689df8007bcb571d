import { condaSource } from "../../dist/src/system/program-cache.js";

/** A program that only tests need: the one on the PATH, or else that of conda-forge's package `name`. */
export const condaProgram = (name, executable = name) => ({
  name,
  variable: `PERDURE_TEST_${executable.toUpperCase().replaceAll("-", "_")}_PATH`,
  candidates: [executable],
  advice: "Install it or micromamba",
  sources: [condaSource("micromamba", name, { folder: name, executable }, process.env)],
});
