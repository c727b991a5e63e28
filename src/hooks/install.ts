import { chmodSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { remove, rewriteFile } from '../system/files.ts';
import { EXECUTABLE } from '../system/installation.ts';
import { generateHook } from './generate.ts';
import { type HookLocation, hookFile, isOurs, isTaken, readScript, setAside } from './location.ts';
import {
  BACKGROUND_KEY,
  block,
  chainLines,
  EXECUTABLE_KEY,
  earlierName,
  gateLines,
  type HookName,
  OUR_BLOCKS,
} from './script.ts';
import { recordUse } from './shared-folder.ts';

/** What a husky script holds beside our lines when it was we who made it. */
export const NEW_HUSKY_SCRIPT = '#!/usr/bin/env sh\n# Add other commands below.\n';

export interface Installed {
  file: string;
  /** The hook that was there before. */
  earlier?: string;
  /** A file that was in the way. */
  saved?: string;
}

const asBytes = (text: string) => Buffer.from(text).toString('latin1');

/** Puts review first in a hook, and keeps whatever was there. */
export async function installHook(location: HookLocation, hook: HookName): Promise<Installed> {
  const { git } = location.repository;
  await git.bytes(['config', '--local', EXECUTABLE_KEY, EXECUTABLE]);
  if (hook === 'post-commit') await git.bytes(['config', '--local', BACKGROUND_KEY, 'true']);
  if (location.reach === 'shared') recordUse(location, true);
  return (location.huskyFolder ? addToHuskyScript : putInFront)(location, hook);
}

/** Husky runs a script with sh whatever its first line says, so our lines can go into it. */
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

async function putInFront(location: HookLocation, hook: HookName): Promise<Installed> {
  const file = hookFile(location, hook);
  const earlier = join(dirname(file), earlierName(hook));
  const displaces = isTaken(file) && !isOurs(file);
  const chain = chainLines(hook, readScript(displaces ? file : earlier));
  const launch = {
    paths: location.reach === 'own' ? { node: process.execPath, executable: EXECUTABLE } : undefined,
    optIn: location.reach === 'shared',
  };
  // The switch that skips simple-git-hooks must not skip the other hook too: git-lfs would upload nothing.
  const whenSkipped = block(['if [ "$SKIP_SIMPLE_GIT_HOOKS" = 1 ]; then', ...chain.map((line) => `  ${line}`), 'fi']);
  const gate = block([...gateLines(hook, launch), ...chain]);
  const fresh = asBytes((await generateHook(hook, gate)).replace('\n', () => `\n${whenSkipped}`));

  const current = displaces ? undefined : readScript(file);
  const blocks = [whenSkipped, gate].map(asBytes);
  // Lines that the user has added stay where they are.
  const updated =
    current?.match(OUR_BLOCKS)?.length === blocks.length && !current.startsWith('#!/bin/sh\r')
      ? current.replace(OUR_BLOCKS, () => blocks.shift() ?? '')
      : undefined;
  let saved = current && !updated ? setAside(file) : undefined;
  if (displaces) {
    // Another tool has written over our hook, as it would have over the one before.
    if (readScript(earlier) === readScript(file)) remove(earlier);
    else if (isTaken(earlier)) saved = setAside(earlier);
    renameSync(file, earlier);
  }
  writeScript(file, updated ?? fresh, { makeExecutable: true });
  return { file, earlier: isTaken(earlier) ? earlier : undefined, saved };
}

function writeScript(file: string, script: string, { makeExecutable }: { makeExecutable: boolean }): void {
  if (script !== readScript(file)) rewriteFile(file, Buffer.from(script, 'latin1'));
  const { mode } = statSync(file);
  if (makeExecutable && !(mode & 0o100)) chmodSync(file, mode | 0o111);
}
