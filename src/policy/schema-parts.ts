import * as z from 'zod';

export const text = z.string().min(1, 'It may not be empty.');
export const count = z.int().min(1);
export const formatVersion = z.preprocess(
  // Quotes around the number change nothing about what was meant.
  (given) => (typeof given === 'string' && Number(given) === 1 ? 1 : given),
  z.literal(1, {
    error: ({ input }) =>
      Number(input) > 1
        ? 'This release reads version 1. Upgrade stakeholder-review to read a later one.'
        : 'Write `version: 1`.',
  }),
);

/** An unknown key is an error, whose message carries the known keys for a did-you-mean. */
export const keys = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, {
    error: ({ code }) => (code === 'unrecognized_keys' ? Object.keys(shape).join(' ') : undefined),
  });

/** A single value counts as a list of one. */
export const list = <Item extends z.ZodType>(item: Item) =>
  z.union([z.array(item), item]).transform((value) => (Array.isArray(value) ? value : [value]) as z.output<Item>[]);

export const anyCase = <const Value extends string>(values: readonly Value[]) =>
  z.preprocess(
    (given) =>
      values.find((value) => typeof given === 'string' && value.toLowerCase() === given.toLowerCase()) ?? given,
    z.enum(values),
  );
