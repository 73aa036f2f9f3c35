import type { Command } from 'commander'
import type { Impact } from '../../../protocol/routes/audit.ts'
import { addCommand, asCount, fieldsOf, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { asScore, type Cell, indented, type Lines, show, table } from '../../output.ts'

type Position = Impact['ranks'][number]['before']

const positionOf = (position: Position): string =>
  position ? `${position.rank} (${asScore(position.trust_score) ?? 'no evidence'})` : 'unranked'

const section = (title: string, header: string[], rows: Cell[][]): string[] =>
  rows.length === 0 ? ['', `${title}: none`] : ['', `${title}:`, ...indented(table(header, rows))]

function impactLines(impact: Impact): Lines {
  const attestations = impact.attestations.map(({ log_index, id, delegate_id, skill, quality_score, counted }) => {
    return [log_index, id, delegate_id, skill, asScore(quality_score), counted ? 'yes' : 'no']
  })
  return [
    `Entry ${impact.log_index}, at ${impact.at}:`,
    impact.summary,
    section(
      impact.kind === 'status' ? 'Attestations set aside' : 'Attestations voided',
      ['ENTRY', 'ID', 'DELEGATE', 'SKILL', 'SCORE', 'WAS COUNTING'],
      attestations,
    ),
    section(
      'Ranks that moved',
      ['SKILL', 'DELEGATE', 'BEFORE', 'AFTER'],
      impact.ranks.map((one) => [one.skill, one.delegate_id, positionOf(one.before), positionOf(one.after)]),
    ),
    section(
      'Decisions that picked a delegate while that evidence counted',
      ['DECISION', 'AT', 'ROUTER', 'TASK', 'PICKED'],
      impact.decisions.map(({ id, at, router, task_id, delegate_id }) => [id, at, router, task_id, delegate_id]),
    ),
  ]
}

async function impact(index: number, options: JsonOption): Promise<void> {
  const report = await (await connect()).impact({ ...fieldsOf<object>(options), index })
  const more = !!report.next_cursor && `There may be earlier decisions: add --cursor ${report.next_cursor}`
  show(options, report, () => impactLines(report), [report.notes, more])
}

export function addImpactCommand(program: Command): void {
  addCommand(
    program,
    'impact',
    'what a compromise, voiding, revocation or suspension undid, and who had relied on it',
    ['vouchlog impact 1240'],
  )
    .argument('<entry>', 'its log index', asCount)
    .option('--skill <skill>', 'only this skill')
    .option('--limit <number>', 'how many decisions to list', asCount, 1000)
    .option('--cursor <cursor>', 'go on with earlier decisions')
    .action(impact)
}
