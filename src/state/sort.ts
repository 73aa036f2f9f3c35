/** A stable sort in place, by insertion while there are few: the built-in sort has a high fixed cost. */
export function sortBy<T>(items: T[], keyOf: (item: T) => number): T[] {
  if (items.length > 16) return items.sort((a, b) => keyOf(a) - keyOf(b))
  for (let place = 1; place < items.length; place++) {
    const item = items[place] as T
    const key = keyOf(item)
    let at = place
    for (; at > 0 && keyOf(items[at - 1] as T) > key; at--) items[at] = items[at - 1] as T
    items[at] = item
  }
  return items
}
