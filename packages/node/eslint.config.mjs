import js from "@eslint/js";
import ts from "typescript-eslint";

const globals = Object.fromEntries(
  ["Buffer", "module", "process", "require", "test"].map((name) => [name, "readonly"]),
);

export default ts.config({ ignores: ["lib"] }, js.configs.recommended, {
  files: ["src/**"],
  extends: [ts.configs.recommended],
}, { files: ["test/**", "example/**"], languageOptions: { globals } });
