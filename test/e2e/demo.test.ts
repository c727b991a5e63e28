import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PROJECT, reject, sandbox } from '../support/index.ts';

const demo = (box) => box.folder('.').run(process.execPath, `${PROJECT}/scripts/demo.js`);
const results = ({ all }) => all.match(/(?<=Review complete: )\w+/g);

test('with no claude the demo is blocked by the scan, then pushes, and says that no model reviewed anything', async () => {
  const box = sandbox();
  box.link('claude');
  const run = await demo(box);
  expect([run.exitCode, results(run)]).toEqual([0, ['REJECTED', 'CONCERNS']]);
  expect(run.all).toContain('No model reviewed anything');
  expect(run.all).not.toMatch(/APPROVE|ghp_/);
  expect(readdirSync(box.env.TMPDIR)).toEqual([]);
});

test('with a claude that is not logged in, it calls nobody', async () => {
  const box = sandbox();
  box.claude({ loggedIn: false });
  expect([(await demo(box)).exitCode, box.called()]).toEqual([0, []]);
});

test("with a logged-in claude it shows that one's verdicts", async () => {
  const box = sandbox();
  box.claude({
    security: [reject({ file: 'src/auth/users.js', description: 'Said by the stand-in.' }), { resolve: true }],
  });
  const run = await demo(box);
  expect([run.exitCode, results(run)]).toEqual([0, ['REJECTED', 'REJECTED', 'APPROVED']]);
  expect(run.all).toContain('Said by the stand-in.');
});
