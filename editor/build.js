// Builds labextensions/bayesmagic from src/. Run it as `npm ci && npm run build`.

const { execSync } = require("node:child_process");
const fs = require("node:fs");

// The builder empties its folder, and this file is not its to make: tools/grammar.py writes it.
const WORDS_FILE = "labextensions/bayesmagic/words.json";

const words = fs.readFileSync(WORDS_FILE);
try {
  execSync("build-labextension --core-path host .", { stdio: "inherit" });
} finally {
  fs.writeFileSync(WORDS_FILE, words);
}
