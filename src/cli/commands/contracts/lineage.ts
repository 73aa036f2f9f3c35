import type { Command } from 'commander'
import type { FoundViolation, Hop, ReportExclusion, TaskLineage } from '../../../protocol/routes/lineage.ts'
import { figuresInWords, lateScoresInWords, NOT_COUNTED, resultInBrief } from '../../../protocol/text/reports.ts'
import { addCommand, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { type Lines, optionalTable, plural, show } from '../../output.ts'

function violationInWords(violation: FoundViolation): string {
  const { code, found_by, not_counted } = violation
  const details = [
    `by the ${found_by}`,
    figuresInWords(violation),
    not_counted && `not counted: ${NOT_COUNTED[not_counted]}`,
  ]
  return `${code} (${details.filter(Boolean).join('; ')})`
}

export const violationsInWords = (violations: FoundViolation[]): string => violations.map(violationInWords).join(', ')

const SOURCES = { report: '', self_report: ', of its own work', provenance: ', from a provenance' }

function resultOf(hop: Hop): string | undefined {
  if (hop.source === 'provenance') return undefined
  const remarks = [
    hop.step !== null && `step ${hop.step}`,
    hop.fallback && 'fallback',
    hop.late_scores.length > 0 && `late: ${lateScoresInWords(hop)}`,
  ].filter(Boolean)
  return hop.void ? 'void' : resultInBrief(hop) + (remarks.length > 0 ? ` (${remarks.join('; ')})` : '')
}

/** The table itself shows what is void or a fallback. */
const exclusionLine = ({ delegate_id, log_index, not_counted }: Hop): string | false =>
  ![null, 'void', 'fallback'].includes(not_counted) &&
  `Entry ${log_index}, on ${delegate_id}, is not counted: ${NOT_COUNTED[not_counted as ReportExclusion]}.`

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
    hops.map(exclusionLine),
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
