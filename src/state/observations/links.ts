// Links are the names under which late scores and reports find each other. Each is private to one reporter.

import type { EntryOf } from '../../protocol/stored/entries.ts'
import { retriedTask, taskBehind } from '../../protocol/stored/retries.ts'

type Named = { task_id?: string; aliases?: string[] }

export const taskLink = (by: string, taskId: string): string => `${by}\ntask\n${taskId}`
export const aliasLink = (by: string, alias: string): string => `${by}\nalias\n${alias}`

export function linksTo(by: string, { task_id, aliases = [] }: Named): string[] {
  const links = aliases.map((alias) => aliasLink(by, alias))
  if (task_id !== undefined) links.push(taskLink(by, task_id))
  return links
}

/** The links of the scores that may belong to a report's call. */
export const scoreLinks = (by: string, report: Named & Parameters<typeof taskBehind>[0]): string[] =>
  linksTo(by, { task_id: taskBehind(report), aliases: report.aliases })

const NONE: readonly string[] = []

/** The links that lead to an entry. A plain report needs none, since it is found by its own task id. */
export function linksOf(entry: EntryOf<'observation' | 'score'>): readonly string[] {
  if (entry.kind === 'score') return linksTo(entry.by, entry)
  const task_id = retriedTask(entry.task_id)
  return task_id === undefined && !entry.aliases ? NONE : linksTo(entry.by, { task_id, aliases: entry.aliases })
}
