import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Cause, type Failure, totalUsage, type Usage } from '../core/findings/outcome.ts';
import type { Settings } from '../core/policy.ts';
import { invoke } from './backends/claude.ts';
import { findClaude } from './backends/claude-executable.ts';
import { firstWords } from './backends/claude-result.ts';
import type { ReplyFormat } from './reply.ts';
import type { View } from './snapshot.ts';

/** Below about 4,000 tokens, waiting for the API's prompt cache costs more time than it saves money. */
const WORTH_SHARING = 16_000;
const MAX_WAIT_FOR_FIRST_MS = 15_000;
/** What a call is taken to cost, for the budget, until one has finished. */
const ASSUMED_USD = { perCall: 0.1, perByte: 1e-6 };

const STOPS_EVERYONE: Cause[] = ['login', 'billing', 'too-old'];
const RETRY_AFTER_MS: Partial<Record<Cause, number>> = {
  unparsable: 0,
  crash: 0,
  network: 500,
  'api-error': 500,
  'rate-limit': 2000,
};

export interface Question<T> {
  system: string;
  user: string;
  model: string;
  format: ReplyFormat<T>;
  view: () => Promise<View>;
}

export type Answer<T> = { value: T } | { failure: Failure };

/** Puts questions to `claude` under one deadline, one budget and one limit on processes. */
export class Dispatcher {
  readonly deadline: number;
  usage: Usage = totalUsage([]);
  private readonly settings: Settings['claude'];
  private readonly store: string;
  private readonly spent: { usd: number };
  private readonly stop = new AbortController();
  private readonly firstResponses = new Map<string, Promise<unknown>>();
  private readonly waiting: (() => void)[] = [];
  private claude?: ReturnType<typeof findClaude>;
  private running = 0;
  private dearestCall?: number;

  constructor(settings: Settings['claude'], store: string, startedAt: number, spent: { usd: number }) {
    this.settings = settings;
    this.store = store;
    this.spent = spent;
    this.deadline = startedAt + settings.timeoutSeconds * 1000;
    setMaxListeners(0, this.stop.signal);
    const timedOut: Failure = { cause: 'timeout', detail: `no answer within ${settings.timeoutSeconds} s` };
    setTimeout(() => this.stop.abort(timedOut), Math.max(this.deadline - Date.now(), 0)).unref();
  }

  /** Aborts at the deadline, or at a failure that every call would meet. Its reason is that failure. */
  get signal(): AbortSignal {
    return this.stop.signal;
  }

  async ask<T>(question: Question<T>): Promise<Answer<T>> {
    this.claude ??= findClaude(this.store, this.signal);
    const claude = await this.claude;
    if ('failure' in claude) return claude;
    const view = await question.view();
    const begun = await this.followFirst(question);
    try {
      const answer = await this.attempt(question, claude.path, view, begun);
      const pause = 'failure' in answer ? RETRY_AFTER_MS[answer.failure.cause] : undefined;
      if (pause === undefined) return answer;
      await sleep(pause, undefined, { signal: this.signal }).catch(() => {});
      return this.signal.aborted ? answer : await this.attempt(question, claude.path, view, begun);
    } finally {
      begun();
    }
  }

  /** The API caches a prompt only once a response to it has begun, so the first call with it goes ahead alone. */
  private async followFirst({ system, model }: Question<unknown>): Promise<() => void> {
    let begun = () => {};
    if (system.length < WORTH_SHARING) return begun;
    const first = this.firstResponses.get(model + system);
    if (first)
      await Promise.race([
        first,
        sleep(Math.min(MAX_WAIT_FOR_FIRST_MS, this.settings.timeoutSeconds * 100), undefined, { ref: false }),
      ]);
    else {
      this.firstResponses.set(
        model + system,
        new Promise<void>((resolve) => {
          begun = resolve;
        }),
      );
    }
    return begun;
  }

  private async attempt<T>(
    question: Question<T>,
    executable: string,
    view: View,
    onResponseBegun: () => void,
  ): Promise<Answer<T>> {
    const { system, user, model, format } = question;
    const { concurrency, effort, budgetUsd = Number.POSITIVE_INFINITY } = this.settings;
    const expectedCost = () => this.dearestCall ?? ASSUMED_USD.perCall + system.length * ASSUMED_USD.perByte;
    // A call waits while those under way might use up the budget.
    const mustWait = () =>
      this.running >= concurrency || (this.running > 0 && this.spent.usd + this.running * expectedCost() >= budgetUsd);
    while (mustWait()) await new Promise<void>((resolve) => this.waiting.push(resolve));
    if (this.signal.aborted) return { failure: this.signal.reason };
    if (this.spent.usd >= budgetUsd)
      return { failure: { cause: 'budget', detail: `the budget of $${budgetUsd} is spent` } };

    this.running++;
    try {
      const systemPromptFile = view.putFile(system);
      const { jsonSchema } = format;
      const invoked = await invoke({
        executable,
        cwd: view.tree,
        systemPromptFile,
        input: user,
        model,
        effort,
        jsonSchema,
        signal: this.signal,
        onResponseBegun,
      });
      this.usage = totalUsage([this.usage, invoked.usage]);
      this.spent.usd += invoked.usage.costUsd;
      if ('stopped' in invoked) return { failure: this.signal.reason };
      if ('failure' in invoked) {
        if (STOPS_EVERYONE.includes(invoked.failure.cause)) this.stop.abort(invoked.failure);
        return { failure: invoked.failure };
      }
      this.dearestCall = Math.max(this.dearestCall ?? 0, invoked.usage.costUsd);
      const { structured_output: output, result: prose } = invoked.result;
      if (output !== undefined && output !== null) return format.parse(output);
      return {
        failure: {
          cause: 'unparsable',
          detail: prose ? `it answered in prose: ${firstWords(String(prose))}` : 'its reply was empty',
        },
      };
    } finally {
      this.running--;
      for (const wake of this.waiting.splice(0)) wake();
    }
  }
}
