import type { State } from '../../state/state.ts'
import type { Store } from '../ports.ts'
import { storedIndexKeys } from './index-keys.ts'

interface TaskScan {
  /** Only this party's entries. */
  reporter?: string
  /** Leaves out the reports in which the reporter names the task as their parent. */
  withoutSubtasks?: boolean
  limit: number
}

/** The entries that may name a task, in any order: all of them, or else at least `limit`. */
export async function scanTask(store: Store, state: State, taskId: string, scan: TaskScan): Promise<number[]> {
  const { reporter, withoutSubtasks, limit } = scan
  const skipped = withoutSubtasks && reporter !== undefined ? 1 : 0
  const scans = storedIndexKeys(state).map((keys) => {
    const [from, to] = keys.task(taskId, reporter)
    return store.scanKeys(from + skipped, to, limit)
  })
  return (await Promise.all(scans)).flat()
}
