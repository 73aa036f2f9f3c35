/** Lets waiting requests run, between slices of long work. */
export const breathe = (): Promise<void> => new Promise((resume) => setImmediate(resume))

export async function inSlices<T>(slices: Iterator<void, T>): Promise<T> {
  for (;;) {
    const { done, value } = slices.next()
    if (done) return value
    await breathe()
  }
}

/** Makes a `breathe` after which all who wait go on together. */
export function sharedBreath(): () => Promise<void> {
  let next: Promise<void> | undefined
  return () => {
    next ??= breathe().then(() => {
      next = undefined
    })
    return next
  }
}
