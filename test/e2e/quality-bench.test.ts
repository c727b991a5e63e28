import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadCases } from '../../bench/quality/cases.ts';
import { finding, PROJECT, reply, sandbox } from '../support/index.ts';

test('the benchmark runs through the executable, and gives no figures once a verdict is missing', async () => {
  const box = sandbox();
  const names = ['security-order-by', 'clean-extract-method'];
  const run = () =>
    box.folder('empty').run(join(PROJECT, 'node_modules/.bin/tsx'), join(PROJECT, 'bench/quality/run.ts'), ...names);
  const [{ file, anchor, words }] = loadCases().find(({ name }) => name === names[0]).defects;
  const found = finding('CRITICAL', { file, quote: anchor, description: words[0] });
  box.claude({ security: [{ ifSees: anchor, ...reply('REJECT', found) }] });
  const { stdout, all } = await run();
  expect(stdout, all).toMatch(/Cases +2\nRecall +1\/1[\s\S]*False blocks +0\/1/);
  expect(stdout).toContain(`for ${box.calls().length} calls`);

  box.claude({ requirements: { exit: 1 } });
  expect(await run()).toMatchObject({ exitCode: 2, stdout: '', stderr: expect.stringContaining('No figures') });
});
