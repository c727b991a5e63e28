import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

function findPackageRoot(folder: string): string {
  const isRoot = existsSync(join(folder, 'policies', 'base.yaml')) || dirname(folder) === folder;
  return isRoot ? folder : findPackageRoot(dirname(folder));
}

export const BUILD_FOLDER = dirname(import.meta.filename);
export const PACKAGE_ROOT = findPackageRoot(BUILD_FOLDER);
export const POLICIES_FOLDER = join(PACKAGE_ROOT, 'policies');
export const EXECUTABLE = join(PACKAGE_ROOT, 'dist', 'review.cjs');

/**
 * Identifies this build of the program, so that a cache which one build wrote is not read by another. All its bundles
 * go by the executable, so that they share their caches.
 */
export const buildStamp = (): string => `${EXECUTABLE} ${statSync(EXECUTABLE, { throwIfNoEntry: false })?.ctimeMs}`;
