import { NOBODY_PICKED } from '../core/selection/explanation.ts';
import { plural } from '../core/text/words.ts';
import { didYouMean, UserError } from '../core/user-error.ts';
import { evaluate, whySkipped } from '../pipeline/evaluate.ts';
import { policyDrift } from '../pipeline/notices.ts';
import { research } from '../pipeline/research.ts';
import { forecast } from '../pipeline/reuse/forecast.ts';
import { openSession, type Session, type SessionOptions } from '../pipeline/session.ts';
import { localTarget } from '../pipeline/targets/local-target.ts';
import { toJson } from '../report/json.ts';
import { type ExplainView, explainAll, explainOne } from '../report/selection-text.ts';
import { outputTo } from '../terminal/output.ts';

interface ExplainOptions extends SessionOptions {
  diff?: string;
  all?: boolean;
  research?: boolean;
  json?: boolean;
}

export async function explainCommand(name: string | undefined, options: ExplainOptions): Promise<number> {
  const session = await openSession(options);
  const id = name?.toLowerCase();
  const known = session.policy.reviewers.map((reviewer) => reviewer.id);
  if (id !== undefined && !known.includes(id))
    throw new UserError({ message: `Unknown reviewer "${name}".`, hint: didYouMean(id, known) });

  const view: ExplainView = options.research
    ? {
        heading: 'Research: who to hear before any code exists',
        explanation: await research(session),
        notes: session.notices,
      }
    : await viewOfChange(session, options.diff);
  const { print, say, style } = outputTo(process.stdout);
  const reviewer = id === undefined ? undefined : view.explanation.reviewers[id];
  if (options.json) print([toJson({ ...view.explanation, forecast: view.forecast ?? null, notices: view.notes })]);
  else if (view.explanation === NOBODY_PICKED)
    say(...view.notes, 'Name a range with --diff, or ask about planned work with --research --task "…".');
  else if (id && reviewer) print(explainOne(id, reviewer, { ...view, all: options.all }, style));
  else print(explainAll({ ...view, all: options.all }, style));
  return 0;
}

async function viewOfChange(session: Session, range: string | undefined): Promise<ExplainView> {
  const target = await localTarget(session, range);
  const [evaluation, drift] = await Promise.all([evaluate(session, target), policyDrift(session, target.tip)]);
  const {
    range: { commits },
    files,
    secrets,
  } = evaluation.change;
  const skipped = whySkipped(session, evaluation);
  const notes = [
    ...(skipped ? [`${skipped} for ${target.label}.`] : []),
    ...(secrets.length > 0
      ? [`The scan finds ${plural(secrets.length, 'possible secret')}; \`review run --offline\` shows where.`]
      : []),
    ...session.notices,
    ...drift,
  ];
  return {
    heading: `${target.label} · ${plural(commits.length, 'commit')}, ${plural(files.length, 'file')}`,
    explanation: files.length > 0 ? evaluation.explanation : NOBODY_PICKED,
    forecast: skipped ? undefined : await forecast(session, evaluation),
    notes,
  };
}
