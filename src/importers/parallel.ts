/** Enough requests in flight for the registry to commit them in groups. */
const IN_FLIGHT = 64

/** After a failure nothing new starts, and what had started ends before the earliest item's error is thrown. */
export async function inParallel<T>(items: T[], work: (item: T) => Promise<unknown>): Promise<void> {
  let next = 0
  const failures = new Map<number, unknown>()
  const worker = async (): Promise<void> => {
    while (next < items.length && failures.size === 0) {
      const at = next++
      await work(items[at] as T).catch((error) => failures.set(at, error))
    }
  }
  await Promise.all(Array.from({ length: IN_FLIGHT }, worker))
  if (failures.size > 0) throw failures.get(Math.min(...failures.keys()))
}
