import * as z from 'zod/mini';
import { type Finding, SEVERITIES } from '../core/findings/finding.ts';
import { type Failure, type Review, VERDICTS } from '../core/findings/outcome.ts';

export interface Reply extends Review {
  /** The ids of open findings that are mended. */
  resolved: string[];
}

export interface Refutation {
  refuted: boolean;
  reason: string;
}

/** What a call must answer with. */
export interface ReplyFormat<T> {
  jsonSchema: string;
  parse(value: unknown): { value: T } | { failure: Failure };
}

function format<Raw, T>(schema: z.ZodMiniType<Raw>, convert: (raw: Raw) => T): ReplyFormat<T> {
  return {
    jsonSchema: JSON.stringify(z.toJSONSchema(schema, { target: 'draft-7', io: 'input' })),
    parse(value) {
      const result = schema.safeParse(value, { jitless: true });
      if (result.success) return { value: convert(result.data) };
      const place = result.error.issues[0]?.path.join('.') || 'the reply';
      return { failure: { cause: 'unparsable', detail: `${place} is missing or invalid` } };
    },
  };
}

const optionalText = z.optional(z.nullable(z.string()));

const reply = z.object({
  verdict: z.enum(VERDICTS),
  summary: z.string(),
  skip_reason: optionalText,
  findings: z.array(
    z.object({
      severity: z.enum(SEVERITIES),
      file: z.string(),
      line: z.optional(z.nullable(z.number())),
      description: z.string().check(z.minLength(1)),
      recommendation: optionalText,
      rule: optionalText,
      quote: optionalText,
    }),
  ),
  resolved: z.optional(z.array(z.string())),
});

export const REVIEW_FORMAT = format(reply, (raw): Reply => {
  const findings = raw.findings.map(
    ({ severity, file, line, description, recommendation, rule, quote }): Finding => ({
      severity,
      file,
      line: line && line >= 1 ? Math.floor(line) : null,
      description,
      recommendation: recommendation ?? '',
      rule: rule || undefined,
      quote: quote || undefined,
    }),
  );
  const verdict = findings.some(({ severity }) => severity === 'CRITICAL') ? 'REJECT' : raw.verdict;
  const skipReason = verdict === 'SKIP' ? raw.skip_reason || raw.summary || 'no reason given' : undefined;
  return { verdict, summary: raw.summary, skipReason, findings, resolved: raw.resolved ?? [] };
});

export const REFUTATION_FORMAT = format(
  z.object({ refuted: z.boolean(), reason: z.string().check(z.minLength(1)) }),
  (raw): Refutation => raw,
);
