// Cuts a line into its smallest pieces, with no thought of what they mean. Quotes and comments follow language/literals.py.

const LETTER = String.raw`[\p{L}\p{M}\p{N}_]`;
const DECIMAL = String.raw`(?:\d+(?:\.\d+)?|(?<!\.)\.\d+)(?:e[-+]?\d+)?`;

// The first that matches counts.
const PATTERNS = {
  comment: String.raw`(?<!\S)#.*`,
  string: String.raw`"(?:[^"\\]|\\.)*"?|[“”„][^“”"]*[“”"]?|(?<!${LETTER}|\))(?:'(?:[^'\\]|\\.)*'?|[‘’][^‘’']*[‘’']?)`,
  python: String.raw`\$${LETTER}+`,
  arrow: "--?>|<--?|[→←]",
  number: String.raw`(?:(?<!${LETTER}|[)\]])[-+−])?${DECIMAL}(?:/${DECIMAL}|%)?(?!\.?${LETTER})`,
  word: String.raw`${LETTER}+(?:[.-]${LETTER}+)*`,
  comparison: "[=!<>]=|[=<>≠≤≥]",
  sign: String.raw`\S`,
};

// A function from a line to its lexemes. Each phrase, such as "independent of", is kept as one word.
export function lexer(phrases) {
  const word = [...phrases.map((phrase) => String.raw`${phrase}\b`), PATTERNS.word].join("|");
  const patterns = Object.entries({ ...PATTERNS, word });
  const any = new RegExp(patterns.map(([type, pattern]) => `(?<${type}>${pattern})`).join("|"), "giu");
  return (line) =>
    Array.from(line.matchAll(any), (match) => ({
      type: patterns.find(([type]) => match.groups[type])[0],
      text: match[0].toLowerCase(),
      from: match.index,
      to: match.index + match[0].length,
    }));
}

const COMMENT = new RegExp(`${PATTERNS.string}|(?<comment>${PATTERNS.comment})`, "gu");

export function withoutComment(line) {
  if (!line.includes("#")) return line;
  return line.slice(0, Array.from(line.matchAll(COMMENT)).find((match) => match.groups.comment)?.index);
}
