/** Makes a function of one value remember its results. */
export function memoize<T, Key = string>(compute: (key: Key) => T): (key: Key) => T {
  const results = new Map<Key, T>();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key) as T;
  };
}

/** The same for a function of an object, whose result is kept only as long as the object is. */
export function weakMemoize<T, Key extends object>(compute: (key: Key) => T): (key: Key) => T {
  const results = new WeakMap<Key, T>();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key) as T;
  };
}

/** Puts work off until it is first needed, and then remembers its result. */
export function once<T>(compute: () => T): () => T {
  const computed = memoize<T>(compute);
  return () => computed('');
}
