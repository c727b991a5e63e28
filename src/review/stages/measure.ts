import type { Target } from '../../change/targets/target.ts';
import { catFile } from '../../git/cat-file.ts';
import { pathsOf } from '../../git/changed-file.ts';
import { readFolder } from '../../git/objects.ts';
import { attributeFilesFor, type FileOutline, findBlobs, markedGenerated, readOutline } from '../../git/outline.ts';
import { type Range, readRange } from '../../git/range.ts';
import type { Git } from '../../git/repository.ts';
import type { Policy, Project } from '../../policy/policy.ts';
import { pathMatcher } from '../../policy/selection/globs.ts';
import { possiblePackages } from '../../policy/selection/ignore.ts';

/** A diff so many times over a limit is not even read, to see whether it is mostly images. */
export const UNREAD_FACTOR = 10;

export interface MeasuredFile extends FileOutline {
  oldSize: number;
  newSize: number;
}

/** What git can tell of a change in little time and memory, however large it is. */
export interface Measured {
  range: Range;
  /** The id of the tip's tree. */
  tree: string;
  files: MeasuredFile[];
  /** The paths that the base marks as `linguist-generated`. The change's own attributes hide nothing. */
  generated: ReadonlySet<string>;
  /** See `ChangedFile.packages`. */
  packages: readonly string[];
}

export async function measure({ repository, policy }: Project, target: Target): Promise<Measured> {
  const { git } = repository;
  const range = await readRange(repository, target.tip, target.known);
  const [outline, [tree]] = await Promise.all([
    readOutline(git, range.base, range.tip, policy.limits.maxBytes * UNREAD_FACTOR),
    catFile(git, 'info', [`${range.tip}^{tree}`]),
  ]);
  const paths = outline.flatMap(pathsOf);
  const candidates = attributeFilesFor(paths);
  const inBase = (path: string) => `${range.base}:${path}`;
  const oids = outline.flatMap(({ oldOid, newOid }) => [oldOid, newOid]);
  const blobs = await findBlobs(git, [...oids, ...candidates.map(inBase)]);

  const sizeOf = (oid: string) => blobs.get(oid)?.size ?? 0;
  const attributeFiles = candidates.flatMap((path) => {
    const blob = blobs.get(inBase(path));
    return blob ? [{ path, oid: blob.oid }] : [];
  });
  return {
    range,
    tree: tree?.oid ?? '',
    files: outline.map((file) => ({ ...file, oldSize: sizeOf(file.oldOid), newSize: sizeOf(file.newOid) })),
    generated: await markedGenerated(git, attributeFiles, paths),
    packages: await findPackages(git, policy, range, paths),
  };
}

/** A manifest at either end of the range counts, so that a package can be added or removed with all that it vendors. */
async function findPackages(git: Git, policy: Policy, { base, tip }: Range, paths: string[]): Promise<string[]> {
  const isManifest = pathMatcher(['$manifests'], policy.paths);
  const holdsManifest = async (folder: string, commit: string) =>
    [...(await readFolder(git, commit, folder))].some(([name, kind]) => kind === 'file' && isManifest(name));
  const found = await Promise.all(
    possiblePackages(paths, policy).map(async (folder) =>
      (await holdsManifest(folder, tip)) || (await holdsManifest(folder, base)) ? [folder] : [],
    ),
  );
  return found.flat();
}
