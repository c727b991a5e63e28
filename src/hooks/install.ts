import { existsSync, renameSync } from 'node:fs';
import { PREPEND_SCRIPT } from 'simple-git-hooks/simple-git-hooks.js';
import { remove } from '../system/files.ts';
import { EXECUTABLE } from '../system/installation.ts';
import { isExecutable } from '../system/processes.ts';
import { isGate, listConfigHooks } from './command.ts';
import {
  earlierFile,
  type HookLocation,
  hookFile,
  isOurs,
  isTaken,
  readScript,
  recordUse,
  setAside,
  shown,
  writeScript,
} from './location.ts';
import { findManager } from './managers/find.ts';
import type { Manager } from './managers/manager.ts';
import { addPrepareStep } from './prepare-script.ts';
import { recordNodeAndClaude, recordReview } from './programs.ts';
import { restore } from './restore.ts';
import { block, earlierLines, gateLines, type HookName, KEYS, NEW_HUSKY_SCRIPT, OUR_BLOCKS } from './script.ts';

const REACH_NOTES = {
  own: '',
  committed: '; commit it to share it',
  shared: '; it acts only in repositories that ran `review init`',
};

export interface SetUpOptions {
  background?: boolean;
  /** `review init` was started by a teammate's package install, so it must leave the project's configs alone. */
  prepare?: boolean;
}

/** Does all that it takes for git to call review, and yields a sentence for each thing done. */
export async function* setUpHooks(
  location: HookLocation,
  { background, prepare }: SetUpOptions,
): AsyncGenerator<string> {
  const { repository, root } = location;
  await recordReview(repository, root, repository.cwd);
  await recordNodeAndClaude(repository.git, repository.env);
  yield* setUpPrePush(location, prepare);
  if (background) yield* install(location, 'post-commit');
  const step = !prepare && addPrepareStep(root, repository.cwd);
  if (step)
    yield `Added a ${step.script} script to ${shown(location, step.file)}, so that teammates get the hook when they install`;
}

async function* setUpPrePush(location: HookLocation, prepare?: boolean): AsyncGenerator<string> {
  const inConfig = (await listConfigHooks(location.repository.git)).find(isGate);
  if (inConfig) return yield `The git setting hook.${inConfig.name}.command already calls review`;
  const manager = findManager(location);
  if (manager?.callsReview()) yield `${manager.name} already calls review`;
  const inTheWay = manager && hasHookInTheWay(location, manager);
  const written = (!prepare && !inTheWay && manager?.add()) || [];
  if (written.length > 0) yield `Added review to the hooks of ${manager?.name}: commit ${written.join(' and ')}`;
  // Until the manager next writes its hooks, one of ours gates the pushes.
  if (!manager?.callsReview() || !handToManager(location, manager)) yield* install(location, 'pre-push');
  if (inTheWay)
    yield `${manager.name} would write over that hook, so move its commands into the config of ${manager.name}, delete it, and run \`review init\` again`;
}

/** Puts review first in a hook, and keeps whatever was there. */
async function* install(location: HookLocation, hook: HookName): AsyncGenerator<string> {
  if (hook === 'post-commit') await location.repository.git.bytes(['config', '--local', KEYS.background, 'true']);
  if (location.reach === 'shared') recordUse(location, true);
  const { file, earlier, saved } = (takesOurLines(location, hook) ? addToHuskyScript : putInFront)(location, hook);
  yield `Installed the ${hook} hook in ${shown(location, file)}${REACH_NOTES[location.reach]}`;
  if (earlier) {
    const notes = [
      isExecutable(earlier) ? '; it runs after review' : '',
      location.reach === 'committed' ? '; commit it too' : '',
    ];
    yield `Kept the earlier hook as ${shown(location, earlier)}${notes.join('')}`;
  }
  if (saved) yield `Saved an older hook, which no longer runs, as ${shown(location, saved)}`;
}

interface Installed {
  file: string;
  /** The hook that was there before. */
  earlier?: string;
  /** The new name of a file that was in the way. */
  saved?: string;
}

const RUN_EARLIER = 'run_earlier "$@" || exit';

const asBytes = (text: string) => Buffer.from(text).toString('latin1');

/**
 * Tells whether review's lines go into the existing script, which holds for a husky script that a shell runs. Husky 9
 * runs every script with a shell, whatever its first line says. Under older versions a script can be in another
 * language.
 */
function takesOurLines(location: HookLocation, hook: HookName): boolean {
  if (location.huskyFolder !== location.folder) return location.huskyFolder !== undefined;
  const file = hookFile(location, hook);
  return !/^#!(?!.*sh\b)/.test(readScript(file) ?? '') && !isTaken(earlierFile(file, hook));
}

/** Whether there is a hook that the manager would write over, and so switch off, once its config has a pre-push step. */
function hasHookInTheWay(location: HookLocation, manager: Manager): boolean {
  const file = hookFile(location, 'pre-push');
  const other = isOurs(file) ? earlierFile(file, 'pre-push') : file;
  const script = readScript(other) ?? '';
  // A hook that only calls git-lfs may be written over, because both managers do that upload themselves.
  const doesMore = script.split('\n').some((line) => !/^\s*(#|$|command -v git-lfs |git lfs pre-push )/.test(line));
  return isExecutable(other) && doesMore && manager.gatedHook(script) === undefined;
}

/** Leaves the pre-push hook to a manager whose config calls review. Returns false if it has not written one yet. */
function handToManager(location: HookLocation, manager: Manager): boolean {
  const file = hookFile(location, 'pre-push');
  const earlier = earlierFile(file, 'pre-push');
  const script = manager.gatedHook(readScript(isOurs(file) ? earlier : file) ?? '');
  if (script === undefined || location.reach === 'shared') return false;
  // Our own hook is removed, or each push would be reviewed twice.
  restore(file, 'pre-push');
  writeScript(file, script, { makeExecutable: true });
  return true;
}

function addToHuskyScript(location: HookLocation, hook: HookName): Installed {
  const file = hookFile(location, hook);
  const before = readScript(file);
  const lines = block(gateLines(hook, { optIn: location.reach === 'shared' }));
  const script = (before ?? NEW_HUSKY_SCRIPT)
    .replace(OUR_BLOCKS, '')
    .replace(/^(#!.*\r?\n)?(\. .*husky\.sh.*\r?\n)?/, (top) => top + lines);
  writeScript(file, script, { makeExecutable: before === undefined });
  return { file };
}

/** Writes review's own hook, which runs the one that was there once review has passed. */
function putInFront(location: HookLocation, hook: HookName): Installed {
  const file = hookFile(location, hook);
  const earlier = earlierFile(file, hook);
  const displaces = isTaken(file) && !isOurs(file);
  const mustExist = location.reach === 'committed' && existsSync(displaces ? file : earlier);
  const launch = {
    paths: location.reach === 'own' ? { node: process.execPath, executable: EXECUTABLE } : undefined,
    optIn: location.reach === 'shared',
  };
  // SKIP_SIMPLE_GIT_HOOKS must not skip the earlier hook too, or git-lfs would upload nothing.
  const whenSkipped = block([
    ...earlierLines(hook, { mustExist }),
    `if [ "$SKIP_SIMPLE_GIT_HOOKS" = 1 ]; then ${RUN_EARLIER}; fi`,
  ]);
  const gate = block([...gateLines(hook, launch), RUN_EARLIER]);
  // It starts as any hook of simple-git-hooks does, so that tool's variables work with it.
  const fresh = asBytes(PREPEND_SCRIPT.replace('\n', () => `\n${whenSkipped}`) + gate);
  const current = displaces ? undefined : readScript(file);
  const blocks = [whenSkipped, gate].map(asBytes);
  // Lines that the user has added stay where they are.
  const updated =
    current?.match(OUR_BLOCKS)?.length === blocks.length && !current.startsWith('#!/bin/sh\r')
      ? current.replace(OUR_BLOCKS, () => blocks.shift() ?? '')
      : undefined;
  let saved = current && !updated ? setAside(file) : undefined;
  if (displaces) {
    // If an earlier hook is still kept, another tool has replaced ours since. Its hook becomes the earlier one.
    if (readScript(earlier) === readScript(file)) remove(earlier);
    else if (isTaken(earlier)) saved = setAside(earlier);
    renameSync(file, earlier);
  }
  writeScript(file, updated ?? fresh, { makeExecutable: true });
  return { file, earlier: isTaken(earlier) ? earlier : undefined, saved };
}
