import { lstatSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../core/text/digest.ts';
import { ifPresent, listFolder, readIfPresent } from '../system/files.ts';

export const CONFIG_PLACES = [
  '.reviewrc.yaml',
  '.reviewrc.yml',
  '.reviewrc',
  '.reviewrc.json',
  '.config/reviewrc.yaml',
  'package.json',
];

/** Left out of a pack's content hash, at any depth. */
export const UNHASHED = ['node_modules', '.git'];

export const contentHash = (folder: string): string => `sha256-${digest(folderContent(folder, ''))}`;

const PROBES = {
  read: readIfPresent,
  realPath: (path: string) => ifPresent(() => realpathSync.native(path)),
  isFile: (path: string) => ifPresent(() => lstatSync(realpathSync.native(path)).isFile()) ?? false,
  /** The config places that exist under a root, in order of precedence and in whatever letter case. */
  configs(root: string): string[] {
    const names = [...listFolder(root), ...listFolder(join(root, '.config')).map((name) => `.config/${name}`)];
    return CONFIG_PLACES.flatMap((place) => names.filter((name) => name.toLowerCase() === place));
  },
  contentHash,
  variable: (name: string, env: NodeJS.ProcessEnv) => env[name],
};

type Probes = typeof PROBES;
export type InputLog = [probe: keyof Probes, path: string, result: string][];

function folderContent(root: string, prefix: string): string[][] {
  return listFolder(join(root, prefix))
    .filter((name) => !UNHASHED.includes(name))
    .flatMap((name) => {
      const path = join(root, prefix, name);
      const stats = lstatSync(path);
      if (stats.isDirectory()) return folderContent(root, `${prefix}${name}/`);
      return [[prefix + name, stats.isSymbolicLink() ? readlinkSync(path) : digest(readFileSync(path))]];
    });
}

const fingerprint = (result: unknown) => (result === undefined ? 'absent' : digest(result));

/** Every look that the loader takes at the disk or the environment goes through here, so a loaded policy knows when it is out of date. */
export class Inputs {
  readonly log: InputLog = [];
  readonly env: NodeJS.ProcessEnv;

  constructor(env = process.env) {
    this.env = env;
  }

  probe<Name extends keyof Probes>(name: Name, path: string): ReturnType<Probes[Name]> {
    const result = PROBES[name](path, this.env);
    const entry: InputLog[number] = [name, path, fingerprint(result)];
    if (!this.log.some((each) => each.every((part, index) => part === entry[index]))) this.log.push(entry);
    return result as ReturnType<Probes[Name]>;
  }
}

export const isUnchanged = (log: InputLog, env = process.env): boolean =>
  log.every(([name, path, result]) => fingerprint(PROBES[name](path, env)) === result);
