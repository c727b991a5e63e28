import { statSync } from 'node:fs';
import { join } from 'node:path';
import { shortOid } from '../core/diff/change.ts';
import type { Policy } from '../core/policy.ts';
import { plural } from '../core/text/words.ts';
import { UserError } from '../core/user-error.ts';
import { currentBranch } from '../git/remote.ts';
import { checkOutPolicy, openSession, type Session } from '../pipeline/session.ts';
import { loadPolicy } from '../policy/load.ts';
import { PACK_FILE } from '../policy/sources.ts';
import { type Picks, replay } from '../policy/tools/replay.ts';
import { toJson } from '../report/json.ts';
import { table } from '../report/layout.ts';
import { ifPresent } from '../system/files.ts';
import { outputTo } from '../terminal/output.ts';
import { policyLocation } from './policy-location.ts';

export async function policyReplay(
  count: string | undefined,
  { last, against, json }: { last: number; against?: string; json?: boolean },
): Promise<number> {
  if (count !== undefined && !/^[1-9]\d*$/.test(count))
    throw new UserError({ message: `"${count}" is not a number of commits.`, hint: 'Try `review policy replay 100`.' });
  const session = await openSession({});
  const { git } = session.repository;
  const policies = [session.policy, ...(against === undefined ? [] : [await otherPolicy(session, against)])];
  const results = await replay(git, Number(count ?? last), await currentBranch(git), policies);

  const reviewers = session.policy.reviewers.map(({ id }) => {
    const rules = new Map<string, number>();
    for (const rule of results.flatMap(({ picks }) => picks[0]?.get(id) ?? []))
      rules.set(rule, (rules.get(rule) ?? 0) + 1);
    return {
      id,
      picked: [...rules.values()].reduce((sum, each) => sum + each, 0),
      rules: [...rules].sort((a, b) => b[1] - a[1]),
    };
  });
  const onlyIn = (some: Picks, others: Picks) =>
    [...some].filter(([id]) => !others.has(id)).map(([reviewer, rule]) => ({ reviewer, rule }));
  const changes = results
    .flatMap(({ commit: { oid, message }, picks: [now, before] }) =>
      now && before
        ? [
            {
              commit: oid,
              subject: message.split('\n')[0] ?? '',
              gains: onlyIn(now, before),
              loses: onlyIn(before, now),
            },
          ]
        : [],
    )
    .filter(({ gains, loses }) => gains.length + loses.length > 0);

  const { print, say, style } = outputTo(process.stdout);
  const { bold, green, red } = style.colors;
  if (json) {
    const byId = Object.fromEntries(
      reviewers.map(({ id, picked, rules }) => [id, { picked, rules: Object.fromEntries(rules) }]),
    );
    print([toJson({ schema_version: 1, commits: results.length, reviewers: byId, against: against ?? null, changes })]);
    return 0;
  }
  const share = (picked: number) =>
    `${String(picked).padStart(String(results.length).length)} ${`${Math.round((picked / results.length) * 100)}%`.padStart(4)}`;
  const longest = Math.max(...reviewers.map(({ id }) => id.length));
  say(
    { text: `The last ${plural(results.length, 'commit')}, each as a push of its own`, paint: bold },
    ...table(
      reviewers.map(({ id, picked, rules }) => [
        `${id.padEnd(longest)} ${share(picked)}`,
        rules.map(([rule, times]) => `${rule} ${times}`).join(', '),
      ]),
    ),
  );
  if (against === undefined) return 0;
  say('', {
    text: `Compared with ${against}, ${plural(changes.length, 'commit')} would get other reviewers`,
    paint: bold,
  });
  for (const { commit, subject, gains, loses } of changes) {
    say(
      { lead: `  ${shortOid(commit)} `, text: subject },
      ...gains.map(({ reviewer, rule }) => ({ lead: '    + ', text: `gains ${reviewer} (${rule})`, paintLead: green })),
      ...loses.map(({ reviewer, rule }) => ({
        lead: '    - ',
        text: `loses ${reviewer} (was ${rule})`,
        paintLead: red,
      })),
    );
  }
  return 0;
}

async function otherPolicy({ repository }: Session, against: string): Promise<Policy> {
  const isFile = [against, join(against, PACK_FILE)].some((path) => ifPresent(() => statSync(path).isFile()));
  const location =
    isFile || /^(review:|git\+|@[\w.-]+\/|\.{0,2}\/)|\.(ya?ml|json)$/.test(against)
      ? await policyLocation(against)
      : { root: await checkOutPolicy(repository, against), store: repository.store, untrustedTree: repository.root };
  return (await loadPolicy({ ...location, isPast: true })).policy;
}
