import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { openRepository } from '../git/repository.ts';
import { findSite, hookFile, readScript, type Site, shown } from '../hooks/location.ts';
import { findManager } from '../hooks/managers.ts';
import { hasPrepareStep, removePrepareStep } from '../hooks/prepare-script.ts';
import { restoreHooks } from '../hooks/restore.ts';
import { isUnedited, STARTER_FILE } from '../hooks/starter-config.ts';
import { readIfPresent, remove } from '../system/files.ts';
import { outputTo } from '../terminal/output.ts';

export async function uninstall(): Promise<number> {
  const repository = await openRepository();
  const site = await findSite(repository);
  const { root } = site;
  const { say } = outputTo(process.stdout);
  for (const { file, saved } of await restoreHooks(site))
    say(`Took review out of ${shown(site, file)}.${saved ? ` Your changes to it are in ${shown(site, saved)}.` : ''}`);
  const manifest = removePrepareStep(root);
  if (manifest) say(`Took review out of the prepare script in ${shown(site, manifest)}.`);

  const config = readIfPresent(join(root, STARTER_FILE))?.toString();
  // Once it is edited or committed, it is the team's file.
  if (config && isUnedited(config) && !(await repository.git.text(['ls-files', '--', STARTER_FILE]))) {
    remove(join(root, STARTER_FILE));
    say(`Removed the unedited ${STARTER_FILE}.`);
  }
  const caller = remainingCaller(site);
  say(
    caller ? `${caller} still calls review: take that out by hand.` : 'Pushes from this repository are not reviewed.',
  );
  if (existsSync(repository.store))
    say(`Run records and the cache stay in ${shown(site, repository.store)}, which you may delete.`);
  return 0;
}

function remainingCaller(site: Site): string | undefined {
  const manager = findManager(site.root);
  if (manager?.callsReview) return `The config of ${manager.name}`;
  const file = hookFile(site, 'pre-push');
  if (/^[^#\n]*\breview hook pre-push/m.test(readScript(file) ?? '')) return shown(site, file);
  return hasPrepareStep(site.root) ? 'The prepare script' : undefined;
}
