// promptfoo's JavaScript assertions, for the `command` checks of the suite here.
// Usage: node THIS_FILE CODE [OPTIONS], where CODE is a name in ASSERTIONS or `file.js:function`.

// Each is one expression, or else the body of a function of `output` and `context`.
const ASSERTIONS = {};

const fs = require("node:fs");
const path = require("node:path");
const url = require("node:url");

const NOT_KEPT = ["test", "provider", "providerResponse", "logProbs", "metadata", "trace"];

function end(passed, reason) {
  console.log(reason);
  process.exit(passed ? 0 : 1);
}

function compile(body) {
  return new Function("output", "context", "process", body);
}

function inline(code) {
  if (code.trimEnd().includes("\n")) return compile(code);
  const line = code.trim().replace(/;+$/, "");
  if (!/^(const|let|var)\s/.test(line)) return compile(`return ${line}`);
  // Declarations come first, and what follows the last of them is the result.
  for (let at = line.lastIndexOf(";"); at > 0; at = line.lastIndexOf(";", at - 1)) {
    try {
      compile(line.slice(0, at));
      return compile(`${line.slice(0, at)}; return ${line.slice(at + 1)}`);
    } catch {
      // This semicolon is within a statement.
    }
  }
  return compile(line);
}

async function fromFile(code) {
  const at = code.lastIndexOf(":");
  const loaded = await import(url.pathToFileURL(path.resolve(__dirname, code.slice(0, at))));
  const name = code.slice(at + 1);
  return loaded.default?.[name] ?? loaded[name];
}

function parsed(answer) {
  try {
    const value = JSON.parse(answer);
    return value && typeof value === "object" ? value : answer;
  } catch {
    return answer;
  }
}

function contextOf(given, options) {
  const kept = Object.entries(given.vars).filter(([name]) => !options.unset?.includes(name));
  const names = new Map(Object.entries(options.renamed ?? {}));
  const vars = Object.fromEntries(kept.map(([name, value]) => [names.get(name) ?? name, value]));
  const system = given.instructions ? [{ role: "system", content: given.instructions }] : [];
  const chat = [...system, ...given.messages, { role: "user", content: given.input }];
  const prompt = chat.length > 1 ? JSON.stringify(chat) : given.input;
  const context = { vars, prompt, config: options.config };
  for (const name of NOT_KEPT) {
    Object.defineProperty(context, name, { get: () => end(false, `llmeval has no context.${name}`) });
  }
  return context;
}

function verdict(result, { negate = false, threshold, min_score: lowest = -Infinity }) {
  let { pass, score, reason } = result ?? {};
  if (typeof result === "boolean") {
    [pass, score] = [result, Number(result !== negate)];
  } else if (typeof result === "number") {
    [pass, score] = [threshold === undefined ? result > 0 : result >= threshold, result];
  } else if (typeof pass !== "boolean" || typeof reason !== "string") {
    return [false, "Return a boolean, a number, or an object with pass, score and reason."];
  }
  const enough = Number.isFinite(score) && score >= lowest;
  return [pass !== negate && enough, reason ?? `it returned ${result}`];
}

async function main(code, settings = "{}") {
  const options = JSON.parse(settings);
  const { answer, case: given } = JSON.parse(fs.readFileSync(0, "utf8"));
  const output = options.parsed_for?.includes(given.configuration) ? parsed(answer) : answer;
  const context = contextOf(given, options);
  const result = Object.hasOwn(ASSERTIONS, code)
    ? inline(ASSERTIONS[code])(output, context, process)
    : (await fromFile(code))(output, context);
  end(...verdict(await result, options));
}

process.exitCode = 1; // Or a promise that never settles would pass.
main(...process.argv.slice(2)).catch((error) => end(false, String(error)));
