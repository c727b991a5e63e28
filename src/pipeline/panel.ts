import { renderPatch } from '../core/diff/patch.ts';
import { afterReReview } from '../core/diff/re-review.ts';
import {
  combineReviews,
  type Failure,
  type Outcome,
  type Review,
  totalUsage,
  type Usage,
} from '../core/findings/outcome.ts';
import type { Reviewer } from '../core/policy.ts';
import type { Reply } from '../reviewers/reply.ts';
import type { Answer, Dispatcher, Question } from '../reviewers/scheduler.ts';
import { openView, type View } from '../reviewers/snapshot.ts';
import { maskSecrets } from '../secrets/find.ts';
import type { Briefs, Call } from './briefs.ts';
import type { Evaluation } from './evaluate.ts';
import { type Assignment, recall, remember } from './reuse/assignments.ts';
import type { Session } from './session.ts';

const OFFLINE: Failure = { cause: 'offline', detail: 'no model was asked' };

/** Carries out assignments. Nothing is loaded or checked out until an answer really has to be fetched. */
export class Panel {
  private readonly session: Session;
  private readonly evaluation: Evaluation;
  private readonly briefs: Briefs;
  private readonly views = new Map<boolean, Promise<View>>();
  private dispatcher?: Promise<Dispatcher>;

  constructor(session: Session, evaluation: Evaluation, briefs: Briefs) {
    this.session = session;
    this.evaluation = evaluation;
    this.briefs = briefs;
  }

  async hear(assignment: Assignment): Promise<Outcome> {
    const { updateKey } = assignment;
    const keep = (review: Review) =>
      updateKey && remember(this.session.cache, updateKey, review, this.evaluation.reviewable);
    if (assignment.kind === 'settled') {
      keep(assignment.outcome.review);
      return assignment.outcome;
    }
    const reviewer = assignment.reviewer.id;
    if (assignment.kind === 'command') {
      const answer = await this.runCommand(assignment.reviewer);
      if ('failure' in answer) return { kind: 'missing', reviewer, ...answer.failure };
      return { kind: 'reviewed', reviewer, review: combineReviews([answer.value]), source: 'call' };
    }

    const { calls, open } = assignment;
    const answers = await Promise.all(calls.map((call) => this.answer(call)));
    const replies = answers.flatMap((answer) => ('value' in answer ? [answer.value] : []));
    const failure = answers.find((answer) => 'failure' in answer)?.failure;
    const reply = combineReviews(replies);
    if (failure) {
      const known = open ? afterReReview(open, reply, []) : reply;
      const holdsSomething = known.verdict === 'REJECT' || open?.verdict === 'REJECT' || known.findings.length > 0;
      const verdict = open?.verdict === 'REJECT' ? 'REJECT' : known.verdict;
      return { kind: 'missing', reviewer, ...failure, partial: holdsSomething ? { ...known, verdict } : undefined };
    }
    const joined = answers.every((answer) => 'cached' in answer);
    if (!open || !updateKey) return { kind: 'reviewed', reviewer, review: reply, source: joined ? 'cache' : 'call' };
    const review = afterReReview(
      open,
      reply,
      replies.flatMap(({ resolved }) => resolved),
    );
    keep(review);
    return { kind: 'reviewed', reviewer, review, source: joined ? 'cache' : 'update' };
  }

  /** Puts a question to a model, unless the review is offline. */
  async ask<T>(question: Omit<Question<T>, 'view'>): Promise<Answer<T>> {
    if (this.session.options.offline) return { failure: OFFLINE };
    const answer = await (await this.dispatch()).ask({ ...question, view: () => this.view(false) });
    // A reviewer may quote an older secret from outside the diff, where the scan has not been.
    return maskSecrets(answer, this.evaluation.change.masked);
  }

  async close(): Promise<Usage> {
    for (const view of await Promise.allSettled(this.views.values()))
      if (view.status === 'fulfilled') view.value.close();
    if (!this.dispatcher) return totalUsage([]);
    this.session.cache.prune();
    return (await this.dispatcher).usage;
  }

  private async answer({
    key,
    files,
    system,
    user,
    model,
  }: Call): Promise<Answer<Reply> | { value: Reply; cached: true }> {
    const { cache, options } = this.session;
    const cached = () => {
      const value = recall<Reply>(cache, key, files);
      return value && { value, cached: true as const };
    };
    const known = cached();
    if (known || options.offline) return known ?? { failure: OFFLINE };
    // The checkout runs in git while this process loads what it needs to start claude.
    this.view(false).catch(() => {});
    const [{ signal }, { REVIEW_FORMAT }] = await Promise.all([this.dispatch(), import('../reviewers/reply.ts')]);
    const release = await cache.claim(key, signal);
    try {
      const answer = cached() ?? (await this.ask({ system: system(), user, model, format: REVIEW_FORMAT }));
      if ('value' in answer && !('cached' in answer)) remember(cache, key, answer.value, files);
      return answer;
    } finally {
      release();
    }
  }

  /** Never cached: nothing tells what else a program's answer depends on. */
  private async runCommand({ id, command }: Reviewer): Promise<Answer<Reply>> {
    if (!command?.allowed)
      return {
        failure: { cause: 'not-allowed', detail: `a pack wants to run \`${command?.argv.join(' ')}\` as ${id}` },
      };
    const { change, reviewable, target } = this.evaluation;
    const request = {
      schema_version: 1,
      reviewer: id,
      base: change.range.base,
      tip: change.range.tip,
      branch: target.destination ?? null,
      commits: change.commits.map(({ oid, message }) => ({ id: oid, message })),
      plan: this.briefs.plan ?? null,
      files: reviewable.map(({ path, oldPath, status }) => ({ path, old_path: oldPath, status })),
      diff: renderPatch(reviewable),
      lock_summaries: this.briefs.summaries,
    };
    const [{ askCommand }, { deadline }, view] = await Promise.all([
      import('../reviewers/backends/command.ts'),
      this.dispatch(),
      this.view(true),
    ]);
    return maskSecrets(await askCommand(command.argv, request, view.tree, deadline), change.masked);
  }

  /** A command may write to its folder, so it gets a copy apart from the one that models read. */
  private view(writable: boolean): Promise<View> {
    const { range, masked } = this.evaluation.change;
    const view = this.views.get(writable) ?? openView(this.session.repository, range.tip, masked, { writable });
    this.views.set(writable, view);
    return view;
  }

  private dispatch(): Promise<Dispatcher> {
    const { policy, repository, startedAt, spent } = this.session;
    this.dispatcher ??= import('../reviewers/scheduler.ts').then(
      ({ Dispatcher }) => new Dispatcher(policy.claude, repository.store, startedAt, spent),
    );
    return this.dispatcher;
  }
}
