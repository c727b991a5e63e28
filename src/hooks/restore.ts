import { renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PREPEND_SCRIPT } from 'simple-git-hooks/simple-git-hooks.js';
import { remove, rewriteFile } from '../system/files.ts';
import { NEW_HUSKY_SCRIPT } from './install.ts';
import { type HookLocation, isOurs, isTaken, readScript, setAside, whyNoHooks } from './location.ts';
import { BACKGROUND_KEY, EXECUTABLE_KEY, earlierName, type HookName, hasOurLines, OUR_BLOCKS } from './script.ts';
import { recordUse } from './shared-folder.ts';

const HOOKS: HookName[] = ['pre-push', 'post-commit'];
/** pre-commit and lefthook move a hook aside under these endings. */
const ENDINGS = ['', '.legacy', '.old'];

export interface Restored {
  file: string;
  /** Where the user's own changes to our script went, if they could not stay. */
  saved?: string;
}

export async function restoreHooks(location: HookLocation): Promise<Restored[]> {
  const { repository, root, folder, huskyFolder, reach } = location;
  for (const key of [EXECUTABLE_KEY, BACKGROUND_KEY]) await repository.git.ask(['config', '--local', '--unset', key]);
  const leavesFolder = whyNoHooks(location) || (reach === 'shared' && recordUse(location, false) > 0);
  // core.hooksPath may have changed since.
  const folders = [
    join(repository.commonDir, 'hooks'),
    join(root, '.husky'),
    ...(leavesFolder ? [] : [huskyFolder ?? folder]),
  ];
  // Each file is looked at only when its turn comes, as two of the folders may be one.
  return folders.flatMap((each) =>
    HOOKS.flatMap((hook) => ENDINGS.flatMap((ending) => restore(join(each, hook + ending), hook) ?? [])),
  );
}

function restore(file: string, hook: HookName): Restored | undefined {
  if (!isOurs(file)) return undefined;
  const earlier = join(dirname(file), earlierName(hook));
  const rest = (readScript(file) ?? '').replace(OUR_BLOCKS, '');
  const isAllOurs = [PREPEND_SCRIPT, NEW_HUSKY_SCRIPT].includes(rest.replaceAll('\r\n', '\n'));
  if (isAllOurs) remove(file);
  else rewriteFile(file, Buffer.from(rest, 'latin1'));
  const saved = !isAllOurs && (isTaken(earlier) || hasOurLines(rest)) ? setAside(file) : undefined;
  if (isTaken(earlier)) renameSync(earlier, file);
  return { file, saved };
}
