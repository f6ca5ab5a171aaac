// The kind of each piece of a line: keyword, variable, number, string or comment. States and signs have none.
// A line being typed seldom parses, so a word is judged by its neighbours. The words come from words.json.

import { lexer } from "./lexemes.js";

// After a keyword, unless what follows shows that it is a name. Compare STARTS in grammar.lark.
const STARTS = /^(?![^\s|"'(])(?!\s*(?:[,:=→←⊥⫫∈]|--?>|<-|~\s*\w+\s*\())/;
const SUBSCRIPT = /^\[\s*(?:\d+|\$\w+|∞|inf|t(?:\s*-\s*\d+)?)\s*(?:\]|\.\.|:)/;
const STATE = /^\s*[^\s,:|()&^∧∨;\]]*/;
const ALWAYS = { number: "number", string: "string", comment: "comment", python: "variable" };

export class Highlighter {
  constructor({ keywords, reserved, events, rows }) {
    const compiled = (follow) => ({ ...follow, after: new RegExp(String.raw`^\s+(?:${follow.after})$`, "i") });
    const inner = [...events, ...rows].map((word) => word.toLowerCase());
    this.follows = new Map(Object.entries(keywords).map(([word, follows]) => [word, follows.map(compiled)]));
    this.reserved = new Set(reserved);
    this.inner = new Set(inner);
    this.rowWords = new Set(rows);
    this.lexemes = lexer(inner.filter((word) => word.includes(" ")));
  }

  // A list of {from, to, kind}. blocks.js gives the role.
  tokens(line, role) {
    return this.#kinds(line, role).filter((token) => token.kind);
  }

  #kinds(line, role) {
    if (role === "magic") return magicTokens(line);
    if (role === "header" || role === "record") return dataTokens(line, role, this.lexemes);
    const lexemes = this.lexemes(line);
    let statement = new Statement(this, line, role);
    return lexemes.map((lexeme, i) => {
      if (lexeme.text !== ";") return { ...lexeme, kind: statement.read(lexeme, lexemes[i + 1]) };
      statement = new Statement(this, line, role);
      return lexeme;
    });
  }
}

function magicTokens(line) {
  const kindOf = { "#": "comment", "%": "keyword", "-": "keyword" };
  return Array.from(line.matchAll(/#.*|\S+/g), (match) => spanOf(match, kindOf[match[0][0]] ?? "variable"));
}

// Data has no keywords, and its comments are whole lines. A number counts only if it is a whole cell.
function dataTokens(line, role, lexemes) {
  return Array.from(line.matchAll(/(?<=^\s*)#.*|"[^"]*"|[^\s,;|]+/g), (match) => {
    const [first, second] = lexemes(match[0]);
    if (first.type === "comment" && !line.slice(0, match.index).trim()) return spanOf(match, "comment");
    if (match[0].startsWith('"')) return spanOf(match, "string");
    if (role === "header") return spanOf(match, "variable");
    return spanOf(match, first.type === "number" && !second ? "number" : null);
  });
}

function spanOf(match, kind) {
  return { from: match.index, to: match.index + match[0].length, kind };
}

// Reads one statement, or one row of a table, from left to right.
class Statement {
  constructor(words, line, role) {
    this.words = words;
    this.line = line;
    this.isRow = role === "row";
    this.keywords = []; // those read so far that can start a statement, each with what can follow it
    this.previous = null;
    this.depth = 0; // of brackets
    this.statesDepth = this.isRow ? 0 : Infinity; // at this depth and deeper, a word is a state
    this.stateEnd = 0; // where the state after the last comparison ends
    this.afterOperand = false; // two names never stand side by side, so a listed word there is a keyword
    this.atRowStart = false;
    this.hasRowWord = false;
    this.isDefined = false; // whether the = that defines has been read
  }

  read(lexeme, next) {
    const kind = lexeme.type === "word" ? this.kindOfWord(lexeme, next) : ALWAYS[lexeme.type];
    const { text, type } = lexeme;
    const defines = this.defines(lexeme);
    if (kind === "keyword") this.readKeyword(lexeme);
    else if (type === "sign") this.readSign(lexeme);
    else if (type === "comparison" && !defines) this.stateEnd = lexeme.to + this.after(lexeme).match(STATE)[0].length;

    this.isDefined ||= defines;
    this.atRowStart = (defines && this.previous?.text === ")") || text === "~" || (this.isRow && text === ":");
    if (text !== "not") this.afterOperand = kind !== "keyword" && isOperand(lexeme);
    this.previous = { ...lexeme, kind, defines };
    return kind;
  }

  // Whether this is the = of `P(A) = …` or `Ill = …`, which compares nothing.
  defines({ text }) {
    return text === "=" && !this.isDefined && !this.isRow && this.depth === 0 && this.keywords.length === 0;
  }

  readKeyword(word) {
    const follows = this.words.follows.get(word.text);
    if (follows) this.keywords.push({ follows, to: word.to });
    if (word.text === "is" && this.keywords.length > 0) this.statesDepth = this.depth;
    this.hasRowWord ||= this.words.rowWords.has(word.text);
  }

  readSign({ text }) {
    if ("([{".includes(text)) {
      this.depth += 1;
      if (this.opensStates(text)) this.statesDepth = Math.min(this.statesDepth, this.depth);
    } else if (")]}".includes(text)) {
      this.depth = Math.max(this.depth - 1, 0);
      if (this.depth < this.statesDepth) this.statesDepth = Infinity;
    } else if (text === ":") {
      this.statesDepth = Math.min(this.statesDepth, this.depth);
    }
  }

  // As in `Sky in (a, b)`, `Sky = {a, b}` and `Rain[1..2] = (a, b)`, but not `Ill = (A or B)`.
  opensStates(bracket) {
    const { text, type, kind, defines } = this.previous ?? {};
    if (defines) return bracket === "{";
    return type === "comparison" || text === "∈" || (text === "in" && kind === "keyword");
  }

  kindOfWord(word, next) {
    if (this.startsStatement(word) || this.followsKeyword(word) || this.isInnerKeyword(word, next)) return "keyword";
    return this.isState(word, next) ? null : "variable";
  }

  startsStatement(word) {
    if (this.isRow || !this.words.follows.has(word.text)) return false;
    if (this.previous && !this.followsAt(word).some((follow) => follow.also === "questions")) return false;
    return STARTS.test(this.after(word)) || /^\s*:\s*(?:#|$)/.test(this.after(word));
  }

  followsKeyword(word) {
    const follows = this.afterOperand ? this.keywords.flatMap((keyword) => keyword.follows) : this.followsAt(word);
    return follows.some((follow) => follow.words.includes(word.text));
  }

  isInnerKeyword(word, next) {
    const { reserved, inner, rowWords } = this.words;
    const isListed = (text) => reserved.has(text) || inner.has(text);
    if (reserved.has(word.text) || word.text.includes(" ")) return true;
    if (next?.text === "(" && inner.has(`${word.text}(`)) return true;
    if (next?.text === "[" && inner.has(`${word.text}[`)) return !SUBSCRIPT.test(this.after(word));
    if (!inner.has(word.text)) return false;
    const beforeName = next?.type === "string" || (next?.type === "word" && !isListed(next.text));
    if (rowWords.has(word.text)) return this.atRowStart && (beforeName || !next || next.type === "comment");
    return this.afterOperand || (beforeName && this.keywords.length === 0);
  }

  isState(word, next) {
    if (next?.type === "comparison" || this.previous?.text === "not") return false;
    if (word.from < this.stateEnd) return true;
    if (this.hasRowWord) return false; // the causes of a noisy-OR
    if (this.depth >= this.statesDepth) return true;
    // A state and its share, as in `prior yes 0.1`.
    const hasShare = next?.type === "number" || next?.type === "python";
    return hasShare && !this.followsAt(word).some((follow) => follow.also === "variables");
  }

  // The rules of the keywords so far that hold where this word stands.
  followsAt(word) {
    return this.keywords.flatMap(({ follows, to }) => follows.filter(({ after }) => after.test(this.line.slice(to, word.from))));
  }

  after(lexeme) {
    return this.line.slice(lexeme.to);
  }
}

function isOperand({ type, text }) {
  return ["word", "number", "string", "python"].includes(type) || ")]}%*'’′".includes(text);
}
