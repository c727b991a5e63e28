import { describe, expect, test } from 'vitest';
import { finding, reply, showInFull, TOKEN } from '../support/index.ts';
import { BAD, entriesOf, REJECTS, rejected } from '../support/rejection.ts';

test('the code shown is that of the pushed commit, at its true line', async () => {
  const { repo } = await rejected({
    script: { quality: reply('REJECT', finding('CRITICAL', { line: 40, quote: BAD })) },
  });
  repo.write({ 'src/app.js': 'edited since\n' });
  expect((await repo.push()).stderr).toMatch(/src\/app.js:2 [\s\S]*2 │ return eval\(request.body\);/);
});

test('an invented finding is marked, and still blocks, whatever its path', async () => {
  const paths = ['none.js', '', 'src', '../outside', 'src/../../outside', '/none', 'a\nb', 'a\0b', ':/x', ' '];
  const script = { quality: reply('REJECT', ...paths.map((file) => finding('CRITICAL', { file }))) };
  const { repo, remote } = await rejected({ script });
  const { stderr } = await repo.push();
  expect(stderr.match(/Unverified: the pushed commit has no such file/g)).toHaveLength(paths.length);
  expect(remote.ref('feature')).toBeUndefined();
});

test('an older secret in the code of a finding is masked', async () => {
  const script = { quality: reply('CONCERNS', finding('HIGH', { file: 'old.js' })) };
  const { repo } = await rejected({ files: { 'old.js': `key = '${TOKEN}'\n` }, script });
  expect(entriesOf(await repo.json('run'))[0].code).toMatch(/^key = '\[masked:\w+\]'$/);
});

describe('confirm', () => {
  const second = (refuted) => ({ reply: { refuted, reason: 'See the caller.' } });

  test('a refuted entry stops blocking, and stays with the reason and the original verdict', async () => {
    const quality = reply('REJECT', ...REJECTS.reply.findings, finding('MEDIUM', { description: 'A vague name.' }));
    const { box, repo, remote, tip } = await rejected({
      settings: 'confirm: true',
      script: { quality, confirm: second(true) },
    });
    expect(await repo.json('run')).toMatchObject({
      exitCode: 0,
      stakeholder_results: { quality: { status: 'REJECTED' } },
      aggregated_concerns: { critical: [{ blocking: false, confirmation: { result: 'refuted' } }] },
    });
    showInFull(repo);
    expect((await repo.push()).stderr).toMatch(/Refuted by a second opinion: See the caller[\s\S]*Quality: REJECT/);
    expect(remote.ref('feature')).toBe(tip);
    expect(box.called()).toEqual(['confirm', 'quality']);
    const [{ user, system }] = box.calls('confirm');
    expect([user.includes('The input is trusted'), user.includes('vague'), system.includes(BAD)]).toEqual([
      true,
      false,
      true,
    ]);
  });
});
