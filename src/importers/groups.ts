import { groupBy } from '../ranking/collections.ts'

/** The items that share a key, which is compared as JSON, in the order in which the keys first appear. */
export const groupsBy = <T>(items: T[], keyOf: (item: T) => unknown): [T, ...T[]][] =>
  [...groupBy(items, (item) => JSON.stringify(keyOf(item) ?? null)).values()] as [T, ...T[]][]
