/** For pure functions of one text that are costly, and asked the same again and again. */
export function memoize<T>(compute: (key: string) => T): (key: string) => T {
  const results = new Map<string, T>();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key) as T;
  };
}

/** For work that may not be needed, and must not be done twice. */
export function once<T>(compute: () => T): () => T {
  const computed = memoize(compute);
  return () => computed('');
}
