import { join } from 'node:path';
import { parseDocument } from 'yaml';
import { listFolder, readIfPresent } from '../system/files.ts';
import { readJson } from '../system/json-file.ts';
import { readScript } from './location.ts';
import { hasPrepareStep } from './prepare-script.ts';
import { callsReview } from './script.ts';

/** A tool that rewrites the hooks from a config of its own, and so would drop ours. */
export interface Manager {
  name: string;
  /** The command that has it write its hooks. */
  install: string;
  /** Matches a hook that it wrote and that leads to review. */
  installed: RegExp;
  /** Whether its config already calls review in a way that works. */
  callsReview: boolean;
  /** What to add so that it does, if it would otherwise drop our hook for good. */
  lines?: string[];
}

const CALL = 'PATH="node_modules/.bin:$PATH" review hook pre-push "$@"';

interface LefthookScript {
  script?: string;
  use_stdin?: boolean;
  skip?: unknown;
  only?: unknown;
}

function lefthookRuns(config: string, text: string, script: string): boolean {
  if (config.endsWith('.toml'))
    return text.split(/^\s*\[/m).some((table) => table.includes(script) && /^\s*use_stdin\s*=\s*true/m.test(table));
  const document = parseDocument(text);
  const hook: { scripts?: Record<string, LefthookScript>; jobs?: LefthookScript[]; skip?: unknown } | undefined =
    document.errors.length === 0 ? document.toJS()?.['pre-push'] : undefined;
  const entry = hook?.scripts?.[script] ?? [hook?.jobs ?? []].flat().find((job) => job?.script === script);
  return entry?.use_stdin === true && !hook?.skip && !entry.skip && !entry.only;
}

function lefthook(root: string): Manager | undefined {
  const configs = [...listFolder(root), ...listFolder(join(root, '.config')).map((name) => `.config/${name}`)].filter(
    (name) => /^(\.|\.config\/)?lefthook(-local)?\.(ya?ml|toml|jsonc?)$/.test(name),
  );
  const main = configs.find((name) => !name.includes('-local')) ?? configs[0];
  if (!main) return undefined;
  const folder = join(root, '.lefthook', 'pre-push');
  const scripts = listFolder(folder).filter((name) => callsReview(readScript(join(folder, name))));
  return {
    name: 'lefthook',
    install: 'lefthook install',
    installed: /lefthook run "?pre-push/,
    callsReview: configs.some((config) =>
      scripts.some((script) => lefthookRuns(config, String(readIfPresent(join(root, config))), script)),
    ),
    lines: [
      `# ${main}`,
      'pre-push:',
      '  scripts:',
      '    review.sh:',
      '      runner: sh',
      '      use_stdin: true',
      '# .lefthook/pre-push/review.sh',
      CALL,
    ],
  };
}

function simpleGitHooks(root: string): Manager | undefined {
  const file = listFolder(root).find((name) => /^\.?simple-git-hooks\.(json|[cm]?js)$/.test(name));
  const inManifest = readJson<Record<string, unknown>>(join(root, 'package.json'))?.['simple-git-hooks'];
  if (!file && !inManifest) return undefined;
  // A config in JavaScript is read as text, never run.
  const text = file ? String(readIfPresent(join(root, file))) : JSON.stringify(inManifest);
  const literal = /^(?!\s*\/\/).*?pre-push["']\s*:\s*(["'`])((?:\\.|(?!\1).)*)\1/m.exec(text)?.[2];
  const command = literal?.replaceAll(/\\(.)/g, (_, escaped) => (escaped === 'n' ? '\n' : escaped));
  const joined = command && !command.includes('review hook') ? `${CALL} || exit\n${command}` : CALL;
  // A command that reads the refs would get none after review, so such a project needs the prepare step.
  const lines = /\blfs\b/.test(command ?? '')
    ? ['# package.json, under "scripts"', '"prepare": "simple-git-hooks && review init --prepare"']
    : [`# ${file ?? 'package.json, under "simple-git-hooks"'}`, `"pre-push": ${JSON.stringify(joined)}`];
  return {
    name: 'simple-git-hooks',
    install: 'simple-git-hooks',
    installed: /^PATH=.* review hook pre-push|^\S*review hook pre-push/m,
    callsReview: callsReview(command),
    lines: hasPrepareStep(root) ? undefined : lines,
  };
}

export const findManager = (root: string): Manager | undefined => lefthook(root) ?? simpleGitHooks(root);
