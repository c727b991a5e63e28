import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
mkdirSync('dist', { recursive: true });

/** A hook that starts during a build finds the old file or the new one, never half of one. */
function publish(name, content, mode) {
  writeFileSync(`dist/.${process.pid}`, content, { mode });
  renameSync(`dist/.${process.pid}`, `dist/${name}`);
}

async function bundle(entry, options) {
  const common = { bundle: true, platform: 'node', target: 'node20', format: 'cjs', write: false, metafile: true };
  const { outputFiles, metafile } = await build({ entryPoints: [entry], ...common, ...options });
  return { code: outputFiles[0].text, inputs: Object.keys(metafile.inputs) };
}

/** The licences of the bundled packages ask that their notices go with the code. */
function notices(inputs) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  return [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    const file = readdirSync(folder).find((each) => /^licen[sc]e/i.test(each));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, 'utf8').trim() : ''}\n`;
  });
}

// graceful-fs, which the lock library asks for, patches `fs` and `process` as it loads.
// jsonc-parser's main file loads its parts in a way that no bundler can follow.
const alias = { 'graceful-fs': 'node:fs', 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' };
const product = {
  define: { 'import.meta.filename': '__filename' },
  // Names stay, so that a stack trace can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: 'none',
};

/** These libraries are large and seldom needed. Each gets a bundle of its own, so that a push starts sooner. */
const APART = {
  yaml: './yaml.cjs',
  marked: './marked.cjs',
  diff: './diff.cjs',
  'smol-toml': './toml.cjs',
  'log-update': './log-update.cjs',
  '@clack/prompts': './prompts.cjs',
  '@secretlint/secretlint-rule-preset-recommend': './secretlint.cjs',
};
const leaveApart = {
  name: 'leave-apart',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^[^.]/ }, ({ path, kind }) =>
      kind !== 'entry-point' && path in APART ? { path: APART[path], external: true } : undefined,
    ),
};

/** Writes a bundle that the launcher can start, and returns the files that went into it. */
async function publishProgram(name, entry, options) {
  const { code: text, inputs } = await bundle(entry, {
    ...product,
    ...options,
    // write-file-atomic loads all of this module for the id of the thread, and a program has only one.
    alias: { ...alias, worker_threads: 'node:process' },
    plugins: [leaveApart],
    // This turns `import()` into the `require` that the launcher gives the bundle.
    supported: { 'dynamic-import': false },
  });
  // One character past ASCII, in a regular expression, would double the memory and the time to load it all.
  const code = text.replace(/[\u0080-\uffff]/g, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const hash = createHash('sha256').update(code).digest('hex').slice(0, 16);
  publish(
    name,
    `//${hash}\n(function(require,__filename,process){"use strict";const exports={},module={exports};\n${code}\nreturn module.exports})\n`,
  );
  return inputs;
}

// The libraries go first, so that a program which starts during the first build finds all that it loads.
const inputs = [];
for (const [library, file] of Object.entries(APART)) inputs.push(...(await publishProgram(basename(file), library)));
inputs.push(...(await publishProgram('main.cjs', 'src/cli/main.ts')));
// Short names load sooner. Under REVIEW_DEBUG the launcher takes main.cjs instead.
inputs.push(...(await publishProgram('push.cjs', 'src/cli/hook/pre-push.ts', { minifyIdentifiers: true })));
inputs.push(...(await publishProgram('agent.cjs', 'src/agent/tool-hook.ts')));
publish('review.cjs', (await bundle('src/cli/launcher.ts', { banner: { js: '#!/usr/bin/env node' } })).code, 0o755);
publish('THIRD-PARTY-NOTICES.txt', notices(inputs).join(`\n${'-'.repeat(80)}\n\n`));

/** zod keeps its settings on `globalThis`, where they would reach the zod of the library's host. */
const zodKeepsToItself = {
  name: 'zod-keeps-to-itself',
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod.v4.core.(core|registries)\.js$/ }, ({ path }) => ({
      contents: `const globalThis = {};\n${readFileSync(path, 'utf8')}`,
    })),
};
const library = await bundle('src/index.ts', {
  ...product,
  alias: { ...alias, 'signal-exit': './scripts/no-signal-exit.cjs' },
  plugins: [zodKeepsToItself],
});
publish('library.cjs', `"use strict";\n${library.code}`);
publish('library.d.cts', readFileSync('src/api.d.ts'));

/** A module of the source, to run as part of the build. */
async function load(entry) {
  const { code } = await bundle(entry, { define: product.define, packages: 'external' });
  const module = {};
  new Function('module', 'require', '__filename', code)(module, createRequire(import.meta.url), resolve(entry));
  return module.exports;
}

const { jsonSchema } = await load('src/policy/schema.ts');
publish('policy.schema.json', `${JSON.stringify(jsonSchema(), null, 2)}\n`);
const { PARSED_POLICIES, parsePolicies } = await load('src/policy/built-in-yaml.ts');
publish(PARSED_POLICIES, JSON.stringify(parsePolicies('policies')));

// Claude Code wants a version in the plugin's own manifest, which is committed. It follows that of the package.
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const manifest = 'plugin/.claude-plugin/plugin.json';
const written = readFileSync(manifest, 'utf8');
if (JSON.parse(written).version !== version)
  writeFileSync(manifest, written.replace(/"version": ".*"/, `"version": "${version}"`));
