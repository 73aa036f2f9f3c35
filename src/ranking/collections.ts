// Small helpers for lists and maps.

export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0)

export function sumOf<T>(items: readonly T[], of: (item: T) => number): number {
  let sum = 0
  for (const item of items) sum += of(item)
  return sum
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>()
  for (const item of items) remembered(groups, keyOf(item), (): T[] => []).push(item)
  return groups
}

/** The groups alone. A delegate has few sources as a rule, and for few a search is quicker than a map. */
export function groupsOf<T>(items: readonly T[], keyOf: (item: T) => unknown): T[][] {
  if (items.length > 16) return [...groupBy(items, keyOf).values()]
  const keys: unknown[] = []
  const groups: T[][] = []
  for (const item of items) {
    const key = keyOf(item)
    const place = keys.indexOf(key)
    if (place < 0) groups[keys.push(key) - 1] = [item]
    else (groups[place] as T[]).push(item)
  }
  return groups
}

/** The value of `key`, which `create` makes the first time. */
export function remembered<K, V>(map: Map<K, V>, key: K, create: () => V): V {
  const known = map.get(key)
  if (known !== undefined) return known
  const value = create()
  map.set(key, value)
  return value
}

/** How many of the first `length` pass `test`, given that those come before the rest. */
export function countWhile(items: ArrayLike<number>, length: number, test: (item: number) => boolean): number {
  let [low, high] = [0, length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (test(items[middle] as number)) low = middle + 1
    else high = middle
  }
  return low
}
