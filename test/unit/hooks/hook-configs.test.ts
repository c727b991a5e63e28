import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { callsReview, withGate } from '../../../src/hooks/command.ts';
import { parseConfig, withEntry, withoutEntry } from '../../../src/hooks/managers/lefthook-config.ts';
import { findSimpleGitHooks } from '../../../src/hooks/managers/simple-git-hooks.ts';
import { withJsonValue } from '../../../src/system/json-file.ts';

describe('editing JSON', () => {
  test.each([
    ['{\n  "a": ["b", 1.0]\n}\n', '{\n  "a": ["b", 1.0],\n  "s": {\n    "p": "x"\n  }\n}\n'],
    [
      '{\r\n\t"s": {\r\n\t\t"a": "\\u00e9"\r\n\t}\r\n}',
      '{\r\n\t"s": {\r\n\t\t"a": "\\u00e9",\r\n\t\t"p": "x"\r\n\t}\r\n}',
    ],
    [
      '{\n    "a": {\n        "b": 1\n    }\n}',
      '{\n    "a": {\n        "b": 1\n    },\n    "s": {\n        "p": "x"\n    }\n}',
    ],
    ['{\n  "s": { "p": "old" }\n}', '{\n  "s": { "p": "x" }\n}'],
    ['{"s": null}', '{"s": {"p":"x"}}'],
    ['{"a": 1}', '{"a": 1,"s": {"p":"x"}}'],
  ])('%j keeps its layout', (before, after) => {
    expect(withJsonValue(before, ['s', 'p'], 'x')).toBe(after);
  });

  test('a first member goes without the line break before it', () => {
    expect(withJsonValue('{\n  "a": 1,\n  "b": [2]\n}', ['a'], undefined)).toBe('{\n  "b": [2]\n}');
  });

  test('a value reads back as it was set, and a new one can be taken out again exactly', () => {
    const key = fc.constantFrom('a', 'b', '"', ',', '}', '$&', '1');
    const object = fc.object({ key, maxDepth: 2, values: [key, fc.integer(), fc.constant(null)] });
    const property = fc.property(
      object,
      key,
      object,
      fc.constantFrom('', '  ', '\t'),
      (before, name, value, indent) => {
        const text = JSON.stringify(before, null, indent);
        const edited = withJsonValue(text, [name], value);
        expect(JSON.parse(edited)).toEqual({ ...before, [name]: value });
        if (!(name in before)) expect(withJsonValue(edited, [name], undefined)).toBe(text);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe("lefthook's config", () => {
  test.each([
    ['lefthook.yml', '# only a comment\n'],
    ['lefthook.yml', 'pre-commit:\n  commands:\n    a: {run: "true"} # why\n\n# the end\n'],
    ['lefthook.yml', 'pre-commit:\n  commands:\n    a:\n      run: |\n        true\n'],
    ['lefthook.yml', 'pre-push: # checks\r\n    # slow\r\n    parallel: true\r\n    jobs:\r\n    - run: "true"'],
    ['lefthook.yml', 'pre-push:\n  scripts:\n    "a.sh": { runner: bash }\ncolors: false\n'],
    ['lefthook.json', '{\n  "pre-push": {\n    "commands": { "a": { "run": "true" } }\n  }\n}\n'],
    ['lefthook.jsonc', '{\n  // why\n  "colors": false,\n}\n'],
    ['lefthook.toml', '# why\n[pre-push.commands.a]\nrun = "true"\n'],
  ])('%s, %j, gets the entry and is restored exactly', (file, text) => {
    const edited = withEntry(file, text);
    expect(parseConfig(file, edited)['pre-push'].scripts['review.sh']).toEqual({ runner: 'sh', use_stdin: true });
    expect(withoutEntry(file, edited)).toBe(text);
  });

  test.each([
    ['lefthook.yml', 'pre-commit: &same\n  parallel: true\npre-push: *same\n'],
    ['lefthook.yml', 'pre-push: &same\n  parallel: true\npre-commit: *same\n'],
    ['lefthook.yml', 'pre-push: {parallel: true}\n'],
    ['lefthook.yml', 'pre-push:\n  scripts:\n    review.sh: {runner: bash}\n'],
    ['lefthook.yml', 'pre-push: [\n'],
    ['lefthook.json', '{"pre-push": {"scripts": []}}'],
    ['lefthook.toml', 'pre-push = { parallel = true }\n'],
  ])('%s, %j, is left alone', (file, text) => {
    expect(withEntry(file, text)).toBeUndefined();
  });

  test("the team's later commands stay when the entry goes", () => {
    const commands = '  commands:\n    a: {run: "true"}\n';
    const edited = withEntry('lefthook.yml', 'colors: false\n') + commands;
    expect(withoutEntry('lefthook.yml', edited)).toBe(`colors: false\npre-push:\n${commands}`);
  });
});

describe("simple-git-hooks' config in JavaScript", () => {
  function configured(text) {
    const root = mkdtempSync(join(tmpdir(), 'config-'));
    onTestFinished(() => rmSync(root, { recursive: true }));
    const file = join(root, '.simple-git-hooks.cjs');
    writeFileSync(file, text);
    return { manager: findSimpleGitHooks(root), read: () => readFileSync(file, 'utf8') };
  }
  const evaluate = (text) => runInNewContext(`${text};module.exports`, { module: {} });

  test.each([
    "module.exports = {\n  'pre-commit': 'lint',\n};\n",
    "module.exports = {\n  'pre-push': 'echo \\'a\\' \"$1\"',\n  preserveUnused: true,\n};\n",
    'module.exports = { "pre-push": "npm test" };\n',
    'module.exports = {\n  "pre-push": `a\nb $&`\n};\n',
  ])('%j keeps its command, and is restored exactly', (text) => {
    const { manager, read } = configured(text);
    const before = evaluate(text);
    expect([manager.add(), manager.add()]).toEqual([['.simple-git-hooks.cjs'], []]);
    expect({ ...evaluate(read()) }).toEqual({ ...before, 'pre-push': withGate(before['pre-push'] ?? '') });
    expect(manager.callsReview()).toBe(true);
    manager.remove();
    expect(read()).toBe(text);
  });

  test.each([
    "module.exports = require('./shared.cjs');\n",
    'module.exports = { ...shared };\n',
    "module.exports = { 'pre-push': 'a' + more };\n",
    `module.exports = { 'pre-push': \`\${more}\` };\n`,
    "module.exports = {\n  // 'pre-push': 'review hook pre-push \"$@\"',\n};\n",
  ])('%j is left alone, and is no gate', (text) => {
    const { manager, read } = configured(text);
    expect([manager.add(), read(), manager.callsReview()]).toEqual([[], text, false]);
  });
});

const CALL = 'review hook pre-push "$@"';

test.each([
  [`#!/bin/sh\n\n${CALL}\n`, true],
  [`exec ./node_modules/.bin/${CALL}`, true],
  [`yarn ${CALL}`, true],
  ['node tools/review.cjs hook pre-push "$@"', true],
  [`echo ${CALL}`, false],
  [`${CALL} && npm test`, true],
  [`${CALL} || exit\nnpm test`, true],
  [`set -eu\n${CALL}\nnpm test`, true],
  [`${CALL}\nnpm test`, false],
  [`set -e\n${CALL} && true\nnpm test`, false],
  [`${CALL}; npm test`, false],
  [`${CALL} || true`, false],
  [`${CALL} || exit 0`, false],
  [`${CALL} | tee log`, false],
  [`${CALL} </dev/null`, false],
  [`git lfs pre-push "$@"\n${CALL}`, false],
  [`# ${CALL}`, false],
  ['review hook pre-push', false],
])('a script written by hand, %j, is a gate: %s', (script, expected) => {
  expect(callsReview(script)).toBe(expected);
});
