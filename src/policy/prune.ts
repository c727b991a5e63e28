import type { KeyPath } from './yaml-places.ts';

/** For each list that lost items, the positions that its remaining ones have in the file. */
const writtenPositions = new WeakMap<object, number[]>();

export const isObject = (value: unknown): value is Record<PropertyKey, unknown> =>
  typeof value === 'object' && value !== null;

export const valueAt = (root: unknown, path: KeyPath): unknown =>
  path.reduce((value, step) => (isObject(value) ? value[step] : undefined), root);

/** Takes out the value at each path; where a key is missing, the map that lacks it. */
export function removeAll(root: unknown, paths: readonly KeyPath[]): void {
  const doomed = paths.flatMap((path) => {
    const depth = path.findLastIndex((_, index) => valueAt(root, path.slice(0, index + 1)) !== undefined);
    const [parent, key] = [valueAt(root, path.slice(0, depth)), path[depth]];
    return isObject(parent) && key !== undefined ? [{ parent, key }] : [];
  });
  for (const { parent, key } of doomed) delete parent[key];
  for (const list of new Set(doomed.map(({ parent }) => parent))) {
    if (!Array.isArray(list)) continue;
    const positions = writtenPositions.get(list) ?? [...list.keys()];
    writtenPositions.set(
      list,
      positions.filter((_, index) => index in list),
    );
    list.splice(0, list.length, ...list.filter(() => true));
  }
}

/** A path into what remains, as a path into the file. */
export const asWritten = (root: unknown, path: KeyPath): KeyPath =>
  path.map((step, depth) => writtenPositions.get(Object(valueAt(root, path.slice(0, depth))))?.[Number(step)] ?? step);
