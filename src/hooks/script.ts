import { sep } from 'node:path';

export type HookName = 'pre-push' | 'post-commit';

/**
 * With this set, `review hook pre-push` prints the answer and fails. That shows that the hook reaches it and heeds it.
 * It also prints `PROBE_LOST_REFS` if the line that the probe sent did not arrive.
 */
export const PROBE_VARIABLE = 'REVIEW_PROBE';
/**
 * This has the same effect at the end of the remote's URL. Without it, a hook that clears its environment would be
 * probed without end.
 */
export const PROBE_MARK = '#review-probe';
export const PROBE_ANSWER = 'review: the hook is live';
export const PROBE_LOST_REFS = 'review: no refs arrived';

const BEGIN = '# >>> stakeholder-review: written by `review init`, removed by `review uninstall`';
const END = '# <<< stakeholder-review';

/** This matches our blocks of lines in a script. All other lines are the user's. */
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
  /** Where review is from the root of the working tree, if it lies inside. That stays right when the checkout moves. */
  relativePath: 'review.relativePath',
  node: 'review.node',
  claude: 'review.claude',
  /** The folders that `claude` needs on its PATH. */
  path: 'review.path',
  /**
   * This clone asked for reviews in the background. A post-commit hook may be committed or shared, and must spend money
   * only for those who asked.
   */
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

/** Writes a script called `review` for the front of PATH. It takes its own folder off PATH, or it could find itself. */
export const launcherScript = (): string =>
  ['#!/bin/sh', `PATH=\${PATH#*/review/bin:}`, ...launcher({}), 'run_review "$@"', ''].join('\n');

/** Writes the lines that run review at the top of a hook. Whatever follows them gets git's stdin again. */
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

/**
 * Defines `run_earlier`, which runs the hook that was there before. A hook in any language may act by its own file name,
 * or look for files around itself. So it runs under its old name, in a temporary twin of the hooks folder that lies
 * beside the real one. With `mustExist`, a clone that lacks the earlier hook's file stops, and does not go on without it.
 */
export function earlierLines(hook: HookName, { mustExist }: { mustExist: boolean }): string[] {
  const earlier = earlierName(hook);
  const isMissing = `review: ${earlier} is missing. Commit it, or if it was removed on purpose, run: review init`;
  return [
    'run_earlier() (',
    // Every push gets here, so the usual name is cut off without starting a program.
    `  case $0 in */${hook}) review_hooks=\${0%/*} ;; *) review_hooks=$(dirname "$0") ;; esac`,
    ...(mustExist ? [`  [ -e "$review_hooks/${earlier}" ] || { echo "${isMissing}" >&2; exit 2; }`] : []),
    `  if [ ! -x "$review_hooks/${earlier}" ]; then`,
    // With no earlier hook, ours uploads for git-lfs. That tool installs its own hook on first use, but silently gives
    // up when it finds ours.
    ...(hook === 'pre-push'
      ? ['    [ -d "$review_hooks/../lfs/objects" ] && command -v git-lfs >/dev/null && exec git lfs pre-push "$@"']
      : []),
    '    exit 0',
    '  fi',
    '  review_hooks=$(CDPATH= cd -P "$review_hooks" && pwd) || exit',
    // This removes the twins, older than a day, that killed hooks have left behind.
    '  find "$review_hooks".review-?????? -prune -mtime +0 -exec rm -rf {} + 2>/dev/null',
    '  review_twin=$(mktemp -d "$review_hooks.review-XXXXXX" 2>/dev/null || mktemp -d) || exit',
    `  trap 'rm -rf "$review_twin"' EXIT; trap 'exit 1' HUP INT TERM`,
    '  ln -s "$review_hooks"/* "$review_hooks"/.[!.]* "$review_twin" 2>/dev/null',
    `  rm -f "$review_twin/.gitignore"; echo '*' >"$review_twin/.gitignore"`,
    // The hook, and folders such as pre-push.d, are copied and not linked. realpath would see through a link, and find
    // would not follow one.
    `  for review_file in "$review_hooks"/${hook}*; do`,
    '    [ -x "$review_file" ] || continue',
    '    rm -rf "$review_twin/$(basename "$review_file")" && cp -RP "$review_file" "$review_twin" || exit',
    '  done',
    '  review_file=$review_twin/$(basename "$0")',
    `  rm -f "$review_file" && mv "$review_twin/${earlier}" "$review_file" || exit`,
    '  "$review_file" "$@"; review_status=$?',
    // What the hook has created beside itself, such as a log, moves to the real folder.
    '  for review_file in "$review_twin"/*; do',
    `    [ -L "$review_file" ] || [ -e "$review_hooks/\${review_file##*/}" ] || mv "$review_file" "$review_hooks"`,
    '  done',
    '  exit "$review_status"',
    ')',
  ];
}
