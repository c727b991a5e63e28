import { expect, test } from 'vitest';
import { project, sandbox } from '../support/index.ts';

async function check(config, files = {}) {
  const repo = sandbox().repository('work');
  repo.write({ '.reviewrc.yaml': config, ...files });
  return repo.review('policy', 'check');
}

test('`also` adds to the inherited role, from each policy in turn', async () => {
  const { box, repo } = await project({
    init: false,
    config: 'extends: [./team.yaml]\nreviewers: {security: {also: We never log tokens.}}\n',
    files: {
      'team.yaml':
        'extends: [review:base]\nreviewers: {security: {also: Tenants share a database.}}\nrules: [{id: all, include: [security]}]\n',
    },
  });
  repo.commit('feat: add', { 'src/app.js': 'run();\n' });
  await repo.review('run');
  expect(box.calls('security')[0].user).toMatch(
    /application security engineer.*\n\nTenants share a database\.\n\nWe never log tokens\.\n/s,
  );
  const { stdout } = await repo.review('policy', 'print');
  expect(stdout).toContain('also: [Tenants share a database., We never log tokens.]');
});

test('`policy check` warns of a `focus` only where it replaces a role', async () => {
  const { all, exitCode } = await check(
    'extends: [review:default]\nreviewers:\n  copy: {focus: Spelling.}\n  Security: {focus: We never log tokens.}\n',
  );
  expect(all).toMatch(/\.reviewrc\.yaml:4.*replaces the whole role that Security has in review:base.*`also`/s);
  expect(all).toContain('1 warning');
  expect(exitCode).toBe(0);
});
