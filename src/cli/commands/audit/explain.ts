import type { Command } from 'commander'
import { fail } from '../../../protocol/errors.ts'
import type { DecisionExplanation, TaskExplanation } from '../../../protocol/routes/audit.ts'
import { addCommand, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { asScore, indented, type Lines, note, show, table, withProgress } from '../../output.ts'
import { alarmLines } from '../routing/ranking-table.ts'
import { logKeyOption, readLogKey } from './log-key.ts'

type Explanation = DecisionExplanation | TaskExplanation

interface ExplainOptions extends JsonOption {
  task?: boolean
  router?: string
  dir?: string
  logKey?: string
}

async function fromRegistry(id: string, isTask: boolean, { router, logKey }: ExplainOptions): Promise<Explanation> {
  if (logKey !== undefined)
    fail('INVALID_REQUEST', '--log-key goes with --dir: only an export is checked before it is explained')
  const client = await connect()
  return isTask ? client.explainTask({ id, router }) : client.explainDecision({ id })
}

async function fromExport(dir: string, id: string, isTask: boolean, options: ExplainOptions): Promise<Explanation> {
  const [{ explainDecisionInLog, explainTaskInLog }, { withAuditResources }, { ExportFolder }, { pinLogKey }] =
    await Promise.all([
      import('../../../audit/explain.ts'),
      import('../../../hosts/auditor/resources.ts'),
      import('../../../hosts/auditor/export-folder.ts'),
      import('../../../hosts/auditor/pinned-keys.ts'),
    ])
  const source = new ExportFolder(dir)
  const { keys, from } = await pinLogKey(source.path, source, () => source.logKey(), await readLogKey(options.logKey))
  const logKey = keys.current
  if (from === 'first_use') note(`This rests on the export's own log key, ${logKey}. Give --log-key to trust less.`)
  return withProgress('Entries', (update) =>
    withAuditResources<Explanation>(update, (resources) => {
      const audit = { ...resources, source, logKey }
      return isTask ? explainTaskInLog(audit, id, options.router) : explainDecisionInLog(audit, id)
    }),
  )
}

function candidateLines({ decision, candidates }: DecisionExplanation): Lines {
  const rows = candidates.map(({ rank, delegate_id, trust_score, claim_type, flags, part }) => [
    rank,
    delegate_id,
    asScore(trust_score),
    claim_type,
    part.replace('_', ' '),
    flags.join(', '),
  ])
  const header = ['RANK', 'DELEGATE', 'TRUST', 'EVIDENCE', 'PART', 'FLAGS']
  return [
    '',
    `The candidates of ${decision.id}, as its router saw them:`,
    indented(table(header, rows)),
    alarmLines(candidates),
  ]
}

async function explain(id: string, options: ExplainOptions): Promise<void> {
  const { decisionIndex } = await import('../../../protocol/stored/entries.ts')
  const isTask = options.task || options.router !== undefined || decisionIndex(id) === undefined
  const { dir } = options
  const explanation = await (dir === undefined
    ? fromRegistry(id, isTask, options)
    : fromExport(dir, id, isTask, options))
  const decisions = 'decisions' in explanation ? explanation.decisions : [explanation]
  show(options, explanation, () => [explanation.summary, decisions.map(candidateLines)])
}

export function addExplainCommand(program: Command): void {
  addCommand(program, 'explain <id>', 'why a task or a decision went to its delegate, and what happened next', [
    'vouchlog explain task-981',
    'vouchlog explain decision:1230 --dir export',
  ])
    .option('--task', "the id is a task's, though it looks like a decision's")
    .option('--router <id>', "only this router's task of that id")
    .option('--dir <dir>', 'audit an export, and explain from it, with no network')
    .addOption(logKeyOption('with --dir'))
    .action(explain)
}
