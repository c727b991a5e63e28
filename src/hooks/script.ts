import { sep } from 'node:path';

export type HookName = 'pre-push' | 'post-commit';

/** With this set, `review hook pre-push` prints the answer and fails. That shows that git reaches it and heeds it. */
export const PROBE_VARIABLE = 'REVIEW_PROBE';
export const PROBE_ANSWER = 'review: the hook is live';

const BEGIN = '# >>> stakeholder-review: written by `review init`, removed by `review uninstall`';
const END = '# <<< stakeholder-review';

/** Our lines in a script. All the others are the user's. */
export const OUR_BLOCKS = /^# >>> stakeholder-review.*\r?\n[\s\S]*?^# <<< stakeholder-review(\r?\n|$)/gm;

export const block = (lines: string[]): string => `${[BEGIN, ...lines, END].join('\n')}\n`;

export const hasOurLines = (script = ''): boolean => script.includes(BEGIN);

/** How a husky script starts when `review init` has to make it. */
export const NEW_HUSKY_SCRIPT = '#!/usr/bin/env sh\n# Add other commands below.\n';

/** The hook that was there before keeps its folder, under this name. */
export const earlierName = (hook: HookName): string => `${hook}.before-review`;

/** Keys in the repository's own git config. They hold what a committed script cannot: facts about one clone. */
export const KEYS = {
  /** Where review is. It also says that this repository wants it. */
  executable: 'review.executable',
  /** The same from the top of the working tree, if it lies there. That stays right when the checkout moves. */
  relativePath: 'review.relativePath',
  node: 'review.node',
  claude: 'review.claude',
  /** The folders that `claude` needs on its PATH. */
  path: 'review.path',
  /** A post-commit hook may be committed or shared, and must spend money only for those who asked. */
  background: 'review.background',
};

export const IN_NODE_MODULES = 'node_modules/stakeholder-review/dist/review.cjs';

export const quoted = (path: string): string => `'${path.replaceAll(sep, '/').replaceAll("'", `'\\''`)}'`;

export interface Launch {
  /** Left out of a script that is committed or shared, which must hold no path of one machine. */
  paths?: { node: string; executable: string };
  /** The script serves every repository of this user, so it acts only for those that ran `review init`. */
  optIn?: boolean;
}

/** Defines `run_review`. It never uses npx, which would fetch an unrelated package called review. */
function launcher({ paths }: Launch, optInKey?: string): string[] {
  const [node, executable] = paths ? [quoted(paths.node), quoted(paths.executable)] : [];
  const places = [
    IN_NODE_MODULES,
    // Yarn's Plug'n'Play puts a hash of the version into the folder's name.
    `.yarn/unplugged/stakeholder-review-*/${IN_NODE_MODULES}`,
    '"$review_relative"',
    `"$(git config --local ${KEYS.executable})"`,
    // A linked worktree without packages uses those of the main one.
    '"$(git rev-parse --git-common-dir)/../$review_relative"',
  ];
  return [
    'run_review() {',
    ...(optInKey ? [`  git config --local ${optInKey} >/dev/null || return 0`] : []),
    ...(paths ? [`  if [ -x ${node} ] && [ -f ${executable} ]; then ${node} ${executable} "$@"; return; fi`] : []),
    `  review_node=$(git config --local ${KEYS.node}) && [ -x "$review_node" ] || review_node=node`,
    `  review_relative=$(git config --local --default= ${KEYS.relativePath})`,
    `  for review_path in ${places.join(' \\\n    ')}; do`,
    '    if [ -f "$review_path" ]; then "$review_node" "$review_path" "$@"; return; fi',
    '  done',
    '  if command -v review >/dev/null; then review "$@"; return; fi',
    '  echo "review: stakeholder-review is not installed. Install it and run: review init" >&2; return 2',
    '}',
  ];
}

/** A `review` for the front of PATH. It takes its own folder off PATH, or it could find itself. */
export const launcherScript = (): string =>
  ['#!/bin/sh', `PATH=\${PATH#*/review/bin:}`, ...launcher({}), 'run_review "$@"', ''].join('\n');

/** Lines for the top of a hook. Whatever follows them gets git's stdin again. */
export function gateLines(hook: HookName, launch: Launch): string[] {
  if (hook === 'post-commit') return [...launcher(launch, KEYS.background), 'run_review hook post-commit || true'];
  return [
    ...launcher(launch, launch.optIn ? KEYS.executable : undefined),
    'review_refs=$(cat)',
    `printf '%s\\n' "$review_refs" | run_review hook pre-push "$@" || exit`,
    'if [ -z "$review_refs" ]; then exec </dev/null; else exec <<REVIEW_REFS',
    '$review_refs',
    'REVIEW_REFS',
    'fi',
  ];
}

/** Lines that run the hook that was there before. `earlier` is its text. */
export function chainLines(hook: HookName, earlier = ''): string[] {
  const shell = /^#!\s*(.*?\b(?:ba|da|z)?sh\b[\w -]*?)(?: --?)?$/.exec(earlier.split('\n')[0] ?? '')?.[1];
  // Some scripts choose what to do by their own name. Sourcing such a script keeps that name in $0.
  const readsItsName = /basename\W+\$\{?0|\$\{0##/.test(earlier);
  const isIdleWhenSourced = /^(?=.*BASH_SOURCE)(?=.*\$\{?0).* !?==? /m.test(earlier);
  const start =
    shell && readsItsName && !isIdleWhenSourced ? `${shell} -c 'earlier=$1; shift; . "$earlier"' "$0" ` : '';
  return [
    'review_hooks=$(dirname "$0")',
    `if [ -x "$review_hooks/${earlierName(hook)}" ]; then ${start}"$review_hooks/${earlierName(hook)}" "$@" || exit`,
    // git-lfs installs its hook on first use, but gives up without a word when it finds ours.
    ...(hook === 'pre-push'
      ? [
          'elif [ -d "$review_hooks/../lfs/objects" ] && command -v git-lfs >/dev/null; then git lfs pre-push "$@" || exit',
        ]
      : []),
    'fi',
  ];
}
