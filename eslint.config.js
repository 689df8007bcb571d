import js from "@eslint/js";
import globals from "globals";
import tseslint from "typescript-eslint";

export default tseslint.config(
  { ignores: ["dist"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  {
    files: ["**/*.{ts,tsx}"],
    ignores: ["examples/**", "test/**"],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    // A function may be async only to meet an interface, or to turn a throw into a rejection.
    rules: {
      "@typescript-eslint/require-await": "off",
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_$" }],
    },
  },
  { files: ["{examples,test}/**/*.ts"], extends: [tseslint.configs.recommended] },
);
