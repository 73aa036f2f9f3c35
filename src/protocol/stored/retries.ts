// A second call to the same delegate is reported under an id of its own, or it would correct the first call's report.

const MARK = '#attempt-'
const RETRY_ID = /^(.+)#attempt-\d+$/s
const STEM_CHARACTERS = 120

/** As much of a task's id as always leaves room for the mark. */
export const stemOf = (taskId: string): string =>
  taskId.length <= STEM_CHARACTERS ? taskId : [...taskId].slice(0, STEM_CHARACTERS).join('')

export const retryId = (taskId: string, attempt: number): string => `${stemOf(taskId)}${MARK}${attempt}`

/** The stem of the task's id, if this is the id of a retry. */
export const retriedTask = (id: string): string | undefined => (id.includes(MARK) ? RETRY_ID.exec(id)?.[1] : undefined)

/** The task that a call was made for: its parent if it is a retry, and otherwise its own. */
export function taskBehind({ task_id, parent_task_id }: { task_id: string; parent_task_id?: string }): string {
  return parent_task_id !== undefined && retriedTask(task_id) === stemOf(parent_task_id) ? parent_task_id : task_id
}
