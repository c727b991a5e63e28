import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readDiff } from '../../src/git/diff.ts';
import { readRange } from '../../src/git/range.ts';
import { openRepository } from '../../src/git/repository.ts';
import { identify } from '../../src/memory/change-id.ts';
import { branchAround, describeChange } from '../../src/memory/record.ts';
import { publishReceipt } from '../../src/receipts/publish.ts';
import { digest } from '../../src/system/digest.ts';

/** A throwaway key, with its line for the signers file and the variable that selects it. */
export function newKey(box, name) {
  const path = join(box.folder('keys').path, name);
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', '', '-f', path], { env: box.env });
  return { path, line: `${name} ${readFileSync(`${path}.pub`, 'utf8').trim()}\n`, env: { REVIEW_SIGNING_KEY: path } };
}

export const statedVerdict = (id, more = {}) => ({
  id,
  model: 'sonnet',
  effort: 'medium',
  instructions: digest(id),
  readWhole: true,
  verdict: 'APPROVE',
  lifted: false,
  counts: { critical: 0, high: 0, medium: 0 },
  ...more,
});

/** What a passed run with one reviewer says, apart from its change. */
export const statedRun = (more = {}) => ({
  version: 2,
  time: new Date().toISOString(),
  tool: '0.1.0',
  policy: digest('policy'),
  packs: [],
  hadCode: true,
  reviewers: [statedVerdict('security')],
  waivers: [],
  runs: [],
  ...more,
});

/** Publishes a receipt for `base..HEAD` from this process, which is far quicker than a review. */
export async function vouch(repo, key, base, { trunk: trunkName = 'origin/main', ...more } = {}) {
  const repository = await openRepository(repo.path, { ...repo.sandbox.env, ...key.env });
  const [from, tip, tree, trunk] = repo.git('rev-parse', base, 'HEAD', 'HEAD^{tree}', trunkName).split('\n');
  const range = await readRange(repository, tip, [from]);
  const change = describeChange({ range, tree, id: identify(await readDiff(repository.git, from, tip)) });
  change.branch = await branchAround(repository, range, trunk);
  await publishReceipt(repository, repo.git('remote', 'get-url', 'origin'), { ...statedRun(more), ...change });
}

/** The receipts on a remote, as the ref and the path of each. */
export const receiptsOn = (remote) =>
  remote
    .git('for-each-ref', '--format=%(refname)', 'refs/notes/review/')
    .split('\n')
    .filter(Boolean)
    .flatMap((ref) =>
      remote
        .git('ls-tree', '-r', '--name-only', ref)
        .split('\n')
        .map((path) => ({ ref, path })),
    );

/** Writes files to a ref of the remote, as anyone who may push could. */
export function writeToRef(remote, ref, files) {
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const parent = remote.ref(ref) ? `from ${ref}^0\n` : '';
  const changes = Object.entries(files).map(([path, text]) => `M 100644 inline ${path}\n${data(text)}`);
  const input = `commit ${ref}\ncommitter Test <test@example.com> 0 +0000\n${data('Edit')}${parent}${changes.join('')}`;
  execFileSync('git', ['fast-import', '--quiet'], { cwd: remote.path, env: remote.sandbox.env, input });
}
