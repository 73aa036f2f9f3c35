import pMap from 'p-map'

/** Enough requests in flight for the registry to commit them in groups. */
const IN_FLIGHT = 64

/** After a failure nothing new starts, and what had started ends before the earliest item's error is thrown. */
export async function inParallel<T>(items: T[], work: (item: T) => Promise<unknown>): Promise<void> {
  const failures = new Map<number, unknown>()
  await pMap(items, (item, at) => failures.size > 0 || work(item).catch((error) => failures.set(at, error)), {
    concurrency: IN_FLIGHT,
  })
  if (failures.size > 0) throw failures.get(Math.min(...failures.keys()))
}
