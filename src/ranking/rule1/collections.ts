// Small helpers for lists and maps.

export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0)

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>()
  for (const item of items) remembered(groups, keyOf(item), (): T[] => []).push(item)
  return groups
}

export function groupsOf<T>(items: readonly T[], keyOf: (item: T) => string): T[][] {
  return [...groupBy(items, keyOf).values()]
}

/** The value of `key`, which `create` makes the first time. */
export function remembered<K, V>(map: Map<K, V>, key: K, create: () => V): V {
  const known = map.get(key)
  if (known !== undefined) return known
  const value = create()
  map.set(key, value)
  return value
}

export function sameItems<T>(a: readonly T[], b: readonly T[], isSame: (a: T, b: T) => boolean = Object.is): boolean {
  return a.length === b.length && a.every((item, place) => isSame(item, b[place] as T))
}
