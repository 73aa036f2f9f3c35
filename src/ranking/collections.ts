// Small helpers for lists and maps.

export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0)

export function sumOf<T>(items: readonly T[], of: (item: T) => number): number {
  let sum = 0
  // By place: given many kinds of array, `for of` makes an object for each step.
  for (let place = 0; place < items.length; place++) sum += of(items[place] as T)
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

/** How many of the places below `length` pass `test`, given that those come before the rest. */
export function countWhile(length: number, test: (place: number) => boolean): number {
  let low = 0
  for (let high = length; low < high; ) {
    const middle = (low + high) >> 1
    if (test(middle)) low = middle + 1
    else high = middle
  }
  return low
}
