import type { Command } from 'commander'
import type { FoundViolation, Hop, TaskLineage } from '../../../protocol/routes/lineage.ts'
import { addCommand, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { asScore, type Lines, optionalTable, plural, show } from '../../output.ts'

export const violationsInWords = (violations: FoundViolation[]): string =>
  violations
    .map(({ code, found_by, counts }) => `${code} (by the ${found_by}${counts ? '' : "; not the delegate's fault"})`)
    .join(', ')

const SOURCES = { report: '', self_report: ', of its own work', provenance: ', from a provenance' }

function resultOf(hop: Hop): string | undefined {
  if (hop.void) return 'void'
  const result = hop.error ?? (hop.outcome === 'ungraded' ? 'ungraded' : asScore(hop.score))
  return hop.fallback ? `${result ?? 'excused'} (fallback)` : result
}

function lineageLines({ task_id, decisions, hops, problems }: TaskLineage): Lines {
  const decided = decisions.map((one) => [one.id, one.router, one.delegate_id, one.exposure, one.query.contract_id])
  const rows = hops.map((hop) => [
    `${'· '.repeat(hop.depth)}${hop.delegate_id}`,
    hop.model_version,
    hop.task_id,
    resultOf(hop),
    hop.verification_status,
    hop.reported_by + SOURCES[hop.source],
    violationsInWords(hop.violations),
  ])
  return [
    `${task_id}: ${plural(decisions.length, 'decision')}, ${plural(hops.length, 'hop')}`,
    optionalTable(['DECISION', 'ROUTER', 'PICKED', 'EXPOSURE', 'CONTRACT'], decided),
    optionalTable(['DELEGATE', 'MODEL', 'TASK', 'RESULT', 'VERIFICATION', 'SAYS WHO', 'VIOLATIONS'], rows),
    problems.length > 0 && ['', problems.map(({ code, message }) => `${code}: ${message}`)],
  ]
}

export function addLineageCommand(program: Command): void {
  addCommand(program, 'lineage <task>', "show a task's decisions and every hop, with who says so", [
    'vouchlog lineage t-981',
    'vouchlog lineage t-981 --reporter router-eu --json',
  ])
    .option('--reporter <id>', 'whose task, where several use this id')
    .action(async (id: string, options: JsonOption & { reporter?: string }) => {
      const found = await (await connect()).lineage({ id, reporter: options.reporter })
      const cut = found.truncated && 'The task is larger than one answer holds, so part of it is left out.'
      show(options, found, () => lineageLines(found), cut)
    })
}
