/**
 * `{ ...base, ...more }`, for code that runs on every request. Where a spread is followed by a new member, Node 20 gives
 * each copy a hidden class of its own: it takes ten times as long, and slows all the code that reads the copy.
 */
export const extended = <Base extends object, More extends object>(base: Base, more: More): Base & More =>
  Object.assign({}, base, more)
