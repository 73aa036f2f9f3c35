/** Lets waiting requests run, between slices of long work. */
export const yieldToEventLoop = (): Promise<void> => new Promise((resume) => setImmediate(resume))

export async function inSlices<T>(slices: Iterator<void, T>): Promise<T> {
  for (;;) {
    const { done, value } = slices.next()
    if (done) return value
    await yieldToEventLoop()
  }
}
