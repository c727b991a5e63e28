import { lstatSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, sep } from 'node:path';
import { fetchInCopy, isTracked, SparseCheckout } from '../git/sparse.ts';
import { digest } from '../system/digest.ts';
import { ifPresent, isFile, listFolder, readIfPresent } from '../system/files.ts';
import { buildStamp, POLICIES_FOLDER } from '../system/installation.ts';
import { storedFormat } from '../system/stored.ts';

export const CONFIG_PLACES = [
  '.reviewrc.yaml',
  '.reviewrc.yml',
  '.reviewrc',
  '.reviewrc.json',
  '.config/reviewrc.yaml',
  'package.json',
];

export const PACK_FILE = 'policy.yaml';

/** Left out of a pack's content hash, at any depth. */
export const UNHASHED = ['node_modules', '.git'];

export function contentHash(folder: string): string {
  fetchInCopy(folder);
  return `sha256-${digest(folderContent(folder, ''))}`;
}

const PROBES = {
  read: (path: string, inputs: Inputs): Buffer | undefined => readIfPresent(inputs.onDisk(path)),
  realPath(path: string, { sparse }: Inputs): string | undefined {
    const target = sparse?.follow(path) ?? path;
    return sparse?.isLeftOut(target) ? target : ifPresent(() => realpathSync.native(target));
  },
  isFile: (path: string, inputs: Inputs): boolean => isFile(inputs.onDisk(path)),
  /** The config places that exist under a root, in order of precedence and in whatever letter case. */
  configs(root: string, { sparse }: Inputs): string[] {
    sparse?.prepare(CONFIG_PLACES.map((place) => join(root, place)));
    const names = [
      ...listFolder(root),
      ...listFolder(join(root, '.config')).map((name) => `.config/${name}`),
      ...CONFIG_PLACES.filter((place) => sparse?.isLeftOut(join(root, place))),
    ];
    return CONFIG_PLACES.flatMap((place) => names.filter((name) => name.toLowerCase() === place));
  },
  contentHash,
  isTracked: (path: string, { env }: Inputs): boolean => isTracked(path, env),
  /** Finds the file to run for a script. In a sparse checkout it is a copy, with the other files of its folder around it. */
  script: (path: string, inputs: Inputs): string => inputs.onDisk(path, packAround(path, inputs)),
  variable: (name: string, { env }: Inputs): string | undefined => env[name],
};

type Probes = typeof PROBES;
export type InputLog = [probe: keyof Probes, path: string, result: string][];

/** Finds the folder to copy with a script that a sparse checkout leaves out. That is its pack's folder, or else its own. */
function packAround(script: string, { sparse }: Inputs): string {
  for (let folder = dirname(script); sparse && dirname(folder) !== folder; folder = dirname(folder))
    if (sparse.isLeftOut(join(folder, PACK_FILE))) return folder;
  return dirname(script);
}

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

/**
 * Reads the disk and the environment for the loader, and logs each read as a probe. Repeating the probes later tells
 * whether a cached policy is out of date.
 */
export class Inputs {
  readonly log: InputLog = [];
  readonly env: NodeJS.ProcessEnv;
  readonly sparse?: SparseCheckout;

  constructor(root: string | undefined, env: NodeJS.ProcessEnv) {
    this.env = env;
    this.sparse = root ? SparseCheckout.at(root, env) : undefined;
  }

  /**
   * Returns the path at which a file can be read. If a sparse checkout leaves the file out, that is a copy, and
   * `folder` is copied with it.
   */
  onDisk(path: string, folder?: string): string {
    // In the copy of a commit, a file is fetched when it is first needed. For a script all files are, as it may read
    // any.
    if (isFile(path)) fetchInCopy(path, { whole: folder !== undefined });
    const target = this.sparse?.follow(path) ?? path;
    if (!this.sparse?.isLeftOut(target)) return target;
    return this.sparse.copyOf(target, target === path ? folder : undefined);
  }

  /** Whether each probe of an earlier load still has the same result. */
  match(log: InputLog): boolean {
    this.sparse?.prepare(log.map(([, path]) => path).filter(isAbsolute));
    return log.every(([name, path, result]) => fingerprint(PROBES[name](path, this)) === result);
  }

  probe<Name extends keyof Probes>(name: Name, path: string): ReturnType<Probes[Name]> {
    const result = PROBES[name](path, this);
    // The built-in files change only with the build, which a cached policy is tied to anyway.
    if (path.startsWith(POLICIES_FOLDER + sep)) return result as ReturnType<Probes[Name]>;
    const entry: InputLog[number] = [name, path, fingerprint(result)];
    if (!this.log.some((each) => each.every((part, index) => part === entry[index]))) this.log.push(entry);
    return result as ReturnType<Probes[Name]>;
  }
}

interface Loaded<T> {
  loaded: T;
  log: InputLog;
}

/** Where a result is kept. `given` is whatever else it depends on, besides what was read through `Inputs`. */
interface RememberedAt {
  store: string;
  path: string;
  given?: unknown;
}

/** Returns the stored result of `load` while none of its inputs has changed. Parsing takes longer than all the git calls of a push. */
export async function remembered<T>(
  { store, path, given }: RememberedAt,
  inputs: Inputs,
  load: () => Promise<Loaded<T>>,
): Promise<T> {
  const format = storedFormat<Loaded<T> & { build: string }>(1);
  const file = join(store, 'policies', `${digest(path).slice(0, 16)}.json`);
  const build = digest([buildStamp(), given]);
  const kept = format.read(file);
  if (kept?.build === build && inputs.match(kept.log)) return kept.loaded;
  const { loaded, log } = await load();
  format.write(file, { build, log, loaded });
  return loaded;
}
