import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { openRepository } from '../git/repository.ts';
import { findHookLocation, type HookLocation, hookFile, readScript, shown } from '../hooks/location.ts';
import { findManager } from '../hooks/managers.ts';
import { hasPrepareStep, removePrepareStep } from '../hooks/prepare-script.ts';
import { restoreHooks } from '../hooks/restore.ts';
import { isUnedited, STARTER_FILE } from '../hooks/starter-config.ts';
import { readIfPresent, remove } from '../system/files.ts';
import { outputTo } from '../terminal/output.ts';

export async function uninstall(): Promise<number> {
  const repository = await openRepository();
  const location = await findHookLocation(repository);
  const { root } = location;
  const { say } = outputTo(process.stdout);
  for (const { file, saved } of await restoreHooks(location))
    say(
      `Took review out of ${shown(location, file)}.${saved ? ` Your changes to it are in ${shown(location, saved)}.` : ''}`,
    );
  const manifest = removePrepareStep(root);
  if (manifest) say(`Took review out of the prepare script in ${shown(location, manifest)}.`);

  const config = readIfPresent(join(root, STARTER_FILE))?.toString();
  // Once it is edited or committed, it is the team's file.
  if (config && isUnedited(config) && !(await repository.git.text(['ls-files', '--', STARTER_FILE]))) {
    remove(join(root, STARTER_FILE));
    say(`Removed the unedited ${STARTER_FILE}.`);
  }
  const caller = remainingCaller(location);
  say(
    caller ? `${caller} still calls review: take that out by hand.` : 'Pushes from this repository are not reviewed.',
  );
  if (existsSync(repository.store))
    say(`Run records and the cache stay in ${shown(location, repository.store)}, which you may delete.`);
  return 0;
}

function remainingCaller(location: HookLocation): string | undefined {
  const manager = findManager(location.root);
  if (manager?.callsReview) return `The config of ${manager.name}`;
  const file = hookFile(location, 'pre-push');
  if (/^[^#\n]*\breview hook pre-push/m.test(readScript(file) ?? '')) return shown(location, file);
  return hasPrepareStep(location.root) ? 'The prepare script' : undefined;
}
