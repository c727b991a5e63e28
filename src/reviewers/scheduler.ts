import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Cause, type Failure, NO_USAGE, totalUsage } from '../core/findings/outcome.ts';
import type { Settings } from '../core/policy.ts';
import type { Backend, Call } from './backends/backend.ts';
import type { Answer, ReplyFormat } from './reply.ts';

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

export interface Question<T> extends Pick<Call, 'folder' | 'input' | 'system' | 'model'> {
  format: ReplyFormat<T>;
}

/** Puts questions to the model under one deadline, one budget and one limit on processes. A push has one. */
export class Scheduler {
  private readonly backend: Backend;
  private readonly settings: Settings['claude'];
  private readonly timeUp = new AbortController();
  private readonly stop = new AbortController();
  private readonly firstResponses = new Map<string, Promise<unknown>>();
  private readonly waiting: (() => void)[] = [];
  private endsAt = 0;
  private timer?: NodeJS.Timeout;
  private running = 0;
  private spentUsd = 0;
  private dearestCall?: number;

  constructor(backend: Backend, settings: Settings['claude']) {
    this.backend = backend;
    this.settings = settings;
    setMaxListeners(0, this.timeUp.signal, this.stop.signal);
    this.startClock(settings.timeoutSeconds * 1000);
  }

  /** Aborts at the deadline. */
  get deadline(): AbortSignal {
    return this.timeUp.signal;
  }

  /** Aborts then too, and at a failure that every call to the model would meet. Its reason is that failure. */
  get signal(): AbortSignal {
    return this.stop.signal;
  }

  /** Ends all calls, as the deadline does. */
  readonly end = (): void => {
    const timedOut: Failure = { cause: 'timeout', detail: `no answer within ${this.settings.timeoutSeconds} s` };
    clearTimeout(this.timer);
    for (const each of [this.stop, this.timeUp]) each.abort(timedOut);
  };

  /** The deadline is for reviewers, so it stands still during other work, as when the user thinks. */
  async withClockStopped<T>(work: () => Promise<T>): Promise<T> {
    const left = this.endsAt - Date.now();
    clearTimeout(this.timer);
    return work().finally(() => this.startClock(left));
  }

  async ask<T>(question: Question<T>): Promise<Answer<T>> {
    const begun = await this.followFirst(question);
    try {
      const answer = await this.attempt(question, begun);
      const pause = 'failure' in answer ? RETRY_AFTER_MS[answer.failure.cause] : undefined;
      if (pause === undefined) return answer;
      await sleep(pause, undefined, { signal: this.signal }).catch(() => {});
      if (this.signal.aborted) return answer;
      const second = await this.attempt(question, begun);
      return { ...second, usage: totalUsage([answer.usage, second.usage]) };
    } finally {
      begun();
    }
  }

  private startClock(milliseconds: number): void {
    this.endsAt = Date.now() + milliseconds;
    this.timer = setTimeout(this.end, Math.max(milliseconds, 0)).unref();
  }

  /** The API caches a prompt only once a response to it has begun, so the first call with it goes ahead alone. */
  private async followFirst({ system, model }: Question<unknown>): Promise<() => void> {
    let begun = () => {};
    if (system.length < WORTH_SHARING) return begun;
    const first = this.firstResponses.get(model + system);
    const patience = Math.min(MAX_WAIT_FOR_FIRST_MS, this.settings.timeoutSeconds * 100);
    if (first) await Promise.race([first, sleep(patience, undefined, { ref: false })]);
    else {
      const response = new Promise<void>((resolve) => {
        begun = resolve;
      });
      this.firstResponses.set(model + system, response);
    }
    return begun;
  }

  private async attempt<T>({ format, ...call }: Question<T>, onResponseBegun: () => void): Promise<Answer<T>> {
    const { concurrency, budgetUsd = Number.POSITIVE_INFINITY } = this.settings;
    const expectedCost = () => this.dearestCall ?? ASSUMED_USD.perCall + call.system.length * ASSUMED_USD.perByte;
    const mayUseUpBudget = () => this.running > 0 && this.spentUsd + this.running * expectedCost() >= budgetUsd;
    while (this.running >= concurrency || mayUseUpBudget())
      await new Promise<void>((resolve) => this.waiting.push(resolve));
    if (this.signal.aborted) return { usage: NO_USAGE, failure: this.signal.reason };
    if (this.spentUsd >= budgetUsd)
      return { usage: NO_USAGE, failure: { cause: 'budget', detail: `the budget of $${budgetUsd} is spent` } };

    this.running++;
    try {
      const { signal } = this;
      const response = await this.backend({ ...call, replySchema: format.jsonSchema, signal, onResponseBegun });
      this.spentUsd += response.usage.costUsd;
      if (!('failure' in response)) this.dearestCall = Math.max(this.dearestCall ?? 0, response.usage.costUsd);
      else if (response.failure.cause === 'timeout' && signal.aborted) return { ...response, failure: signal.reason };
      else if (STOPS_EVERYONE.includes(response.failure.cause)) this.stop.abort(response.failure);
      return format.read(response);
    } finally {
      this.running--;
      for (const wake of this.waiting.splice(0)) wake();
    }
  }
}
