/** A stable sort in place, lowest key first. */
export const sortBy = <T>(items: T[], keyOf: (item: T) => number): T[] => items.sort((a, b) => keyOf(a) - keyOf(b))
