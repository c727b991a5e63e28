/** A git repository that holds a pack. `spec` is its name for `extends`. */
export function publish(box, files, name = 'pack') {
  const pack = box.repository(name);
  pack.commit('Publish', files);
  return Object.assign(pack, { spec: `git+file://${pack.path}` });
}

/** Files as an installed package. */
export const installed = (name, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`node_modules/${name}/${path}`, content]));

/** Runs `review` for setting a scene: it throws on failure and returns what was printed. */
export async function succeed(folder, ...args) {
  const { exitCode, all } = await folder.review(...args);
  if (exitCode !== 0) throw new Error(`review ${args.join(' ')} ended with ${exitCode}:\n${all}`);
  return all;
}

/** An organisation's pack with locked rules. Tests install it as `acme`. */
export const LOCKING_PACK = `
extends: [review:default]
paths: {cards: [cards/], pci: [billing/, $cards]}
patterns: {pan: [cardNumber], quiet: ['^//']}
ignore: ["!/billing/vendor/"]
rules:
  - {id: pci, locked: true, when: {anyFile: [$pci]}, require: [legal]}
  - {id: pan, locked: true, when: {lines: {match: [$pan], except: [$quiet]}}, require: [security]}
  - {id: fixes, locked: true, when: {type: bugfix, branch: release}, require: [tester]}
gate:
  - {id: verdicts, locked: true, when: {anyVerdict: [REJECT]}, outcome: block}
`;
