/** A tag that ends in a version, such as `v2`, `1.4.0` or `web/v1.2`. A pre-release does not. */
interface Version {
  tag: string;
  /** Tags with different prefixes belong to different packs. */
  prefix: string;
  numbers: number[];
}

function parseVersion(tag: string): Version[] {
  const [, prefix = '', numbers] = /^(\D*[-/@_])?v?(\d+(?:\.\d+){0,2})$/.exec(tag) ?? [];
  return numbers ? [{ tag, prefix, numbers: numbers.split('.').map(Number) }] : [];
}

const compare = (a: Version, b: Version): number =>
  [0, 1, 2].map((place) => (a.numbers[place] ?? 0) - (b.numbers[place] ?? 0)).find(Boolean) ?? 0;

/**
 * The releases after the one that `ref` names, oldest first. `tags` maps each tag to its commit.
 * A branch has none, since updating the pin is enough to follow it.
 */
export function newerTags(ref: string, commit: string, tags: ReadonlyMap<string, string>): string[] {
  const name = ref.replace(/^refs\/tags\//, '');
  if (!tags.has(name) && !commit.startsWith(name)) return [];
  const versions = [...tags.keys()].flatMap(parseVersion).sort(compare);
  const [named] = tags.has(name) ? parseVersion(name) : [];
  // A moving tag such as `v1` stands for the highest version on its commit.
  const current = versions.findLast(
    ({ tag, prefix }) => tags.get(tag) === commit && prefix === (named?.prefix ?? prefix),
  );
  if (!current) return [];
  return versions.filter((each) => each.prefix === current.prefix && compare(each, current) > 0).map(({ tag }) => tag);
}
