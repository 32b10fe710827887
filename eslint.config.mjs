import js from "@eslint/js";
import globals from "globals";

// These were written before there was a linter. Every other file is checked.
const OLDER = [
  "explorer.js",
  "commands/{breakpoints,commands,moves,search}.js",
  "controls/{editor,header,help,picker,transport}.js",
  "data/{frame,listing_index,registers,resources,session,steps}.js",
  "hosts/{notebook,page}.js",
  "lib/{dom,text}.js",
  "panes/{arrows,bitsets,explanation,facts,findings,graph,join,lanes,listing,state,timeline}.js",
];

export default [
  { ignores: [".venv/", ...OLDER.map((path) => `acoviz/widgets/js/${path}`)] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
];
