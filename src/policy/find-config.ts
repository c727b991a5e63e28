import { join } from 'node:path';
import { decodeDocument } from '../system/encoding.ts';
import type { Inputs } from './inputs.ts';

export const PACKAGE_KEY = 'review';

/** Finds the repository's config, by its path from the root, and any other configs that it takes precedence over. */
export function findConfig(root: string, inputs: Inputs): { file?: string; shadowed: string[] } {
  const [file, ...shadowed] = inputs.probe('configs', root).filter((name) => {
    const content = inputs.probe('read', join(root, name));
    return content && (!isPackageJson(name) || hasReviewKey(decodeDocument(content)));
  });
  return { file, shadowed };
}

export const isPackageJson = (file: string): boolean => /(^|[\\/])package\.json$/i.test(file);

function hasReviewKey(source: string): boolean {
  try {
    return JSON.parse(source)?.[PACKAGE_KEY] !== undefined;
  } catch {
    // A broken package.json counts as a config only if it seems to hold the key, so that its error is then reported.
    return new RegExp(`"${PACKAGE_KEY}"\\s*:\\s*\\{`).test(source);
  }
}
