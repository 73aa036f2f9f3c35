/** Enough requests in flight for the registry to commit them in groups. */
const IN_FLIGHT = 64

/** After a failure nothing new starts, and what had started ends before the error is thrown. */
export async function inParallel<T>(items: T[], work: (item: T) => Promise<unknown>): Promise<void> {
  let next = 0
  const failures: unknown[] = []
  const worker = async (): Promise<void> => {
    while (next < items.length && failures.length === 0) {
      await work(items[next++] as T).catch((error) => failures.push(error))
    }
  }
  await Promise.all(Array.from({ length: IN_FLIGHT }, worker))
  if (failures.length > 0) throw failures[0]
}
