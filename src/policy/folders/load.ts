import { join } from 'node:path';
import { type FolderPolicy, foldersAbove, withFolders } from '../../core/folders.ts';
import { type Problem, UserError } from '../../core/user-error.ts';
import type { LoadedPolicy } from '../compile.ts';
import { CONFIG_PLACES, Inputs } from '../inputs.ts';
import type { Layer } from '../layers.ts';
import type { Known } from '../references.ts';

export const FOLDER_CONFIGS = CONFIG_PLACES.filter((name) => name.startsWith('.reviewrc'));

/** What the root policy hands to those of its folders. */
export interface FolderScope {
  /** Where the root policy was read: the working tree, or a copy of a commit. */
  root: string;
  globs: string[];
  names: Known;
  /** Set when packs are required: the names that there are without them. */
  namesAlone?: () => Promise<Known | undefined>;
}

export interface LoadedFolder extends FolderPolicy {
  layer: Layer;
  notices: string[];
}

/**
 * The policies of the folders that hold any of the paths. No other is read, so a push pays nothing for their number,
 * and one team's mistake does not stop another's push.
 */
export async function loadFolders(
  { folders: scope }: Pick<LoadedPolicy, 'folders'>,
  paths: readonly string[],
  env?: NodeJS.ProcessEnv,
): Promise<LoadedFolder[]> {
  if (!scope) return [];
  const folders = foldersAbove(paths, scope.globs);
  const placesIn = (folder: string) => FOLDER_CONFIGS.map((name) => join(scope.root, folder, name));
  const { sparse } = new Inputs(scope.root, env);
  sparse?.prepare(folders.flatMap(placesIn));

  const loaded: LoadedFolder[] = [];
  const problems: Problem[] = [];
  for (const folder of folders) {
    const inputs = Object.assign(new Inputs(undefined, env), { sparse });
    const path = placesIn(folder).find((place) => inputs.probe('isFile', place));
    if (!path) continue;
    const { compileFolder } = await import('./compile.ts');
    try {
      loaded.push(await compileFolder(folder, path, scope, inputs));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      problems.push(...error.problems);
    }
  }
  if (problems.length > 0) throw new UserError(...problems);
  return loaded;
}

/** The policy for a change to these paths: the root's, and that of each folder that it touches. */
export async function policyFor<Loaded extends LoadedPolicy>(
  loaded: Loaded,
  paths: readonly string[],
  env?: NodeJS.ProcessEnv,
): Promise<Loaded> {
  const folders = await loadFolders(loaded, paths, env);
  if (folders.length === 0) return loaded;
  return {
    ...loaded,
    policy: withFolders(loaded.policy, folders),
    ownFiles: [...loaded.ownFiles, ...folders.flatMap(({ ownFiles }) => ownFiles)],
    notices: [...loaded.notices, ...folders.flatMap(({ notices }) => notices)],
  };
}
