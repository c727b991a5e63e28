import type { ChangedFile } from '../core/diff/change.ts';
import { summarizeLockFile } from '../core/diff/lock-summary.ts';
import { patchId, splitIntoParts } from '../core/diff/patch.ts';
import type { Finding } from '../core/findings/finding.ts';
import type { Policy, Reviewer } from '../core/policy.ts';
import { pathMatcher } from '../core/selection/globs.ts';
import { digest } from '../core/text/digest.ts';
import { readFiles } from '../git/objects.ts';
import { type Material, promptText, rolePrompt, sharedPrompt } from '../reviewers/prompts.ts';
import { maskSecrets } from '../secrets/find.ts';
import { decodeDocument } from '../system/encoding.ts';
import type { Evaluation } from './evaluate.ts';
import type { Session } from './session.ts';

/** One question to one reviewer. */
export interface Call {
  /** Of all that shapes the answer, and of nothing that a rebase changes. */
  key: string;
  files: ChangedFile[];
  model: string;
  system: () => string;
  user: string;
}

interface Part {
  material: Material;
  key: string;
  system: () => string;
}

/** Writes the prompts for one change. */
export class Briefs {
  readonly messages: string[];
  readonly summaries: string[];
  readonly plan: string | undefined;
  readonly missingContext: string[];
  private readonly policy: Policy;
  private readonly evaluation: Evaluation;
  private readonly context: Map<string, string>;
  private readonly wholeParts = new Map<readonly ChangedFile[], Part[]>();
  private readonly reReviewParts = new Map<readonly ChangedFile[], Part[]>();

  static async for({ repository, policy, policyCommit }: Session, evaluation: Evaluation): Promise<Briefs> {
    const picked = policy.reviewers.filter(({ id }) => evaluation.explanation.selected.includes(id));
    const paths = picked.flatMap(({ context }) =>
      context.filter(({ text }) => text === undefined).map(({ path }) => path),
    );
    // Context is part of a prompt, so it comes from where the policy does.
    const files = [...(await readFiles(repository.git, policyCommit ?? evaluation.change.range.tip, paths))].map(
      ([path, content]): [string, string] => [path, decodeDocument(content)],
    );
    return new Briefs(policy, evaluation, new Map(await maskSecrets(files)), paths);
  }

  private constructor(policy: Policy, evaluation: Evaluation, context: Map<string, string>, wanted: string[]) {
    const { commits, task } = evaluation.change;
    this.policy = policy;
    this.evaluation = evaluation;
    this.context = context;
    this.missingContext = wanted.filter((path) => !context.has(path));
    this.messages = commits.filter(({ parents }) => parents.length <= 1).map(({ message }) => message);
    this.summaries = evaluation.ignored
      .filter(({ rule }) => rule.summaryFor)
      .map(({ file }) => summarizeLockFile(file));
    this.plan = task?.mayBeStale ? undefined : task?.text;
  }

  getsSummary({ id }: Reviewer): boolean {
    return this.evaluation.ignored.some(({ rule }) => rule.summaryFor?.includes(id));
  }

  /** Identifies a reviewer as briefed, apart from any change. */
  roleKey({ role, model, context }: Reviewer): string {
    return digest([
      promptText('ground-rules'),
      role,
      model ?? this.policy.claude.model,
      this.policy.claude.effort,
      context,
    ]);
  }

  /** Identifies what a reviewer judges the diff against. */
  backgroundKey(reviewer: Reviewer): string {
    return digest([this.plan, this.contextFor(reviewer), this.policy.languages.map(({ notes }) => notes)]);
  }

  /** `open` makes it a re-review, in which `files` are what changed since the last look. */
  calls(reviewer: Reviewer, files: readonly ChangedFile[], open?: Finding[]): Call[] {
    const isRelevant = pathMatcher(reviewer.files, this.policy.paths);
    const context = this.contextFor(reviewer);
    const model = reviewer.model ?? this.policy.claude.model;
    return this.parts(files, open !== undefined).map(({ material, key, system }) => {
      const relevant = [...new Set(material.files.map(({ path }) => path).filter((path) => isRelevant(path)))];
      const user = rolePrompt({ reviewer: reviewer.id, role: reviewer.role, context, relevant, open: open ?? [] });
      const shaping = [key, user, this.roleKey(reviewer), reviewer.judgesMessages && this.messages];
      return { key: digest(shaping), files: material.files, model, system, user };
    });
  }

  private contextFor({ context }: Reviewer): { path: string; text: string }[] {
    return context.flatMap(({ path, text = this.context.get(path) }) => (text === undefined ? [] : [{ path, text }]));
  }

  private parts(files: readonly ChangedFile[], isReReview: boolean): Part[] {
    const partsByFiles = isReReview ? this.reReviewParts : this.wholeParts;
    const known = partsByFiles.get(files);
    if (known) return known;
    const split = files.length > 0 ? splitIntoParts(files, this.policy.limits.partBytes) : [[]];
    const leftOut = this.evaluation.ignored.map(({ file }) => file.path);
    const parts = split.map((partFiles, index): Part => {
      const notes = this.policy.languages.flatMap((language) => {
        const match = pathMatcher(language.files, this.policy.paths);
        return partFiles.some(({ path }) => match(path)) ? [language.notes] : [];
      });
      const { messages, plan, summaries } = this;
      const material: Material = {
        files: partFiles,
        part: [index + 1, split.length],
        isReReview,
        notes,
        messages,
        plan,
        leftOut,
        summaries,
      };
      let text: string | undefined;
      const system = () => {
        text ??= sharedPrompt(material);
        return text;
      };
      return {
        material,
        key: digest([sharedPrompt({ ...material, files: [], messages: [] }), patchId(partFiles)]),
        system,
      };
    });
    partsByFiles.set(files, parts);
    return parts;
  }
}
