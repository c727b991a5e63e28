import { median, sourceFile, time, useInstantClaude } from './measure.ts';

const FOLDERS = 500;
const WARM_UP = 3;
const ROUNDS = 21;

const policyOf = (index) => `reviewers:
  owner: { focus: The contract of service ${index}. }
rules:
  - { id: code, when: { anyFile: "*.ts" }, require: [owner] }
  - { id: schema, when: { anyFile: /db/ }, flag: [schema] }
`;

/**
 * The same push to two repositories with the same files, and with the same calls: one reads the policies of its
 * folders, and the other has that reviewer at its root. A folder's first push has to parse its policy; later ones do not.
 */
export async function folders(newSandbox) {
  const files = Object.fromEntries(
    Array.from({ length: FOLDERS }, (_, index) => [`services/s${index}/.reviewrc.yaml`, policyOf(index)]),
  );
  async function scene(config) {
    const box = newSandbox();
    useInstantClaude(box);
    return (await box.project({ config: `extends: [review:default]\n${config}`, files })).repo;
  }
  const [plain, monorepo] = [await scene(policyOf(0)), await scene('folders: [services/*]\n')];
  let edits = 0;
  function push(repo, index) {
    edits++;
    repo.commit(`feat: change ${edits}`, { [`services/s${index}/a.ts`]: sourceFile(edits, 20) });
    const { ms, output } = time(repo, 'git', ['push', 'origin', 'HEAD']);
    if (!output.includes('Owner: APPROVE')) throw new Error(`The folder's reviewer was not asked:\n${output}`);
    return ms;
  }
  const added = { first: [], later: [] };
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    for (const samples of [added.first, added.later]) samples.push(push(monorepo, round) - push(plain, round));
  }
  const row = (what, samples) => ({ what, value: median(samples.slice(WARM_UP)), unit: 'ms', limit: 100 });
  return [
    row(`added by ${FOLDERS} folder policies to a push that touches one`, added.later),
    row("the same, the first time that this clone reads that folder's policy", added.first),
  ];
}
