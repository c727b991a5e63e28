import { describe, expect, test } from 'vitest';
import { place } from '../../src/core/findings/grounding.ts';
import { finding, reply, TOKEN } from '../support/index.ts';
import { BAD, entriesOf, REJECTS, rejected } from '../support/rejection.ts';

describe('a finding is checked against the commit', () => {
  const older = ['lock();', 'old();', '', '', '', '', ''];
  const added = ['run(', '  query,', ');', 'old();', 'run(', '  query,', ');'];
  const texts = { 'src/app.js': `${[...older, ...added].join('\r\n')}\r\n`, 'other.js': 'other();\n' };
  const lines = ['-lock();', '-check(user);', ...added.map((text) => `+${text}`)];
  const ground = {
    changed: new Map([
      ['src/app.js', { path: 'src/app.js', oldPath: 'was.js', hunks: [{ oldStart: 8, newStart: 8, lines }] }],
    ]),
    read: (path) => texts[path],
  };
  const RUN = { line: 8, code: 'run(\n  query,\n);' };
  const OLD = { line: 11, code: 'old();' };

  test.each([
    ['a wrong line', { line: 3, quote: 'run(query,);' }, RUN],
    ['the stated one of two places', { line: 13, quote: 'run( query, );' }, { ...RUN, line: 12 }],
    ['a line at the end of its quote', { line: 10, quote: 'run( query, );' }, RUN],
    ['new code before the same old code', { line: 3, quote: 'old();' }, OLD],
    ['a quote in diff form', { quote: '+run(\n+  query,\n+);' }, RUN],
    ['a quote in backticks', { line: null, quote: '`old();`' }, OLD],
    ['a quote in a fence', { line: null, quote: '```js\nold();\n```' }, OLD],
    ['a quote with line numbers', { quote: '8→run(\n9→  query,\n10→);' }, RUN],
    ['a quote cut short', { line: null, quote: 'old(...' }, OLD],
    ['no quote', { line: 11 }, OLD],
    ["a diff's path", { file: 'b/src/app.js', line: 11 }, OLD],
    ["the view's path", { file: '/r/.git/review/views/busy-1-0/tree/src/app.js', line: 11 }, OLD],
    ['a path with its line', { file: 'src\\app.js:11', line: null }, OLD],
    ['the path before a rename', { file: 'was.js', line: 11 }, OLD],
    ['a whole file', { line: null }, { line: null }],
    ['removed code', { line: 8, quote: 'check(user);' }, { line: 8, code: 'check(user);', doubt: 'removed-code' }],
    [
      'removed code that stands elsewhere',
      { line: 8, quote: 'lock();' },
      { line: 8, code: 'lock();', doubt: 'removed-code' },
    ],
    ['older code', { line: 2 }, { line: 2, code: 'old();', doubt: 'outside-change' }],
    [
      'an unchanged file',
      { file: 'other.js' },
      { file: 'other.js', line: 1, code: 'other();', doubt: 'outside-change' },
    ],
    ['an invented quote', { quote: 'drop(table)' }, { line: 1, doubt: 'no-such-quote' }],
    ['the line after the last', { line: 15 }, { line: 15, doubt: 'no-such-line' }],
    ['an invented file', { file: 'none.js' }, { file: 'none.js', line: 1, doubt: 'no-such-file' }],
  ])('%s', (_, given, expected) => {
    expect(place(finding('HIGH', given), ground)).toEqual({ file: 'src/app.js', ...expected });
  });
});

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

  test.each([
    ['agrees', second(false), 'Confirmed by a second opinion'],
    ['crashes', { ...second(true), exit: 1 }, 'No second opinion, so it stands'],
    ['gives no reason', { reply: { refuted: true } }, 'No second opinion, so it stands'],
  ])('the push stays blocked if the second call %s', async (_, confirm, said) => {
    const { repo, remote } = await rejected({ settings: 'confirm: true', script: { quality: REJECTS, confirm } });
    expect((await repo.push()).stderr).toContain(said);
    expect(remote.ref('feature')).toBeUndefined();
  });

  test.each([
    ['by default', {}, ['quality']],
    ['for a secret', { settings: 'confirm: true', change: { 'key.txt': TOKEN } }, []],
  ])('no second call is made %s', async (_, scene, called) => {
    const { box, repo } = await rejected({ ...scene, script: { quality: REJECTS, confirm: second(true) } });
    expect([(await repo.json('run')).exitCode, box.called()]).toEqual([1, called]);
  });
});
