// Asking who is best, and having the registry choose.
import type { Command } from 'commander'
import type { Input } from '../../../protocol/routes/index.ts'
import type { Ranking } from '../../../protocol/routes/routing.ts'
import { asOf } from '../../../protocol/text/dates.ts'
import { expectedInWords, scaleInWords } from '../../../protocol/text/meanings.ts'
import { addCommand, asCount, asDateOrTime, asNumber, collect, fieldsOf, type JsonOption } from '../../command.ts'
import { connect, listAll } from '../../connect.ts'
import { details, indented, type Lines, note, plural, show } from '../../output.ts'
import { repliesBehind } from '../evidence/replies.ts'
import { withFilters, withPlanOptions } from './query-options.ts'
import { alarmLines, explainPlacing, rankingTable } from './ranking-table.ts'

async function rank(skill: string, { why, ...options }: JsonOption & { why?: boolean; asOf?: string }): Promise<void> {
  const query = { ...fieldsOf<Input<'rank'>>(options), skill, as_of: asOf(options.asOf, Date.now()) }
  const answers: Ranking[] = []
  const client = await connect()
  const delegates = await listAll(client.rank, query, (page) => {
    answers.push(page)
    return page.delegates
  })
  const [first] = answers as [Ranking]
  // After several pages the last may have been cut short, and its cursor would skip the remainder.
  const ranking = { ...first, delegates, next_cursor: answers.length === 1 ? first.next_cursor : null }
  const { total, as_of, log_size, scale, notes } = ranking
  const shown = delegates.length < total ? `the first ${delegates.length} of ` : ''
  const replies: Lines[] = []
  if (why && !options.json) for (const delegate of delegates) replies.push(await repliesBehind(client, delegate))
  show(options, ranking, () => [
    `${skill}: ${shown}${plural(total, 'delegate')}, as of ${as_of} (log size ${log_size})`,
    delegates.length > 0 && [scale && scaleInWords(scale), '', rankingTable(delegates), alarmLines(delegates)],
    why && delegates.map((delegate, place) => [explainPlacing(delegate), indented(replies[place])]),
    notes.length > 0 && ['', notes],
  ])
  if (!options.json && !why && delegates.length > 0 && process.stdout.isTTY) {
    note('', 'TRUST is the low end of the interval. Add --why for the evidence behind each place.')
  }
}

async function decide(skill: string, options: JsonOption): Promise<void> {
  const decision = await (await connect()).decide({ ...fieldsOf<Input<'decide'>>(options), skill })
  const { expected } = decision
  const facts = details([
    ['why', decision.reason],
    ['endpoint', decision.endpoint],
    [expected ? 'later steps' : 'fallbacks', decision.fallbacks.join(', ')],
    ['expected', expected && expectedInWords(expected)],
    ['exposure', decision.exposure],
    ['decision', `${decision.id}; pass it to \`observe --decision-id\`. --json has its signed receipt`],
  ])
  show(options, decision, () => [decision.delegate_id, indented(facts)])
}

export function addRankCommands(program: Command): void {
  const ranking = addCommand(program, 'rank <skill>', 'rank the delegates for a skill by independent evidence', [
    'vouchlog rank code-repair',
    'vouchlog rank code-repair --strategy cost --min-trust 0.7',
    'vouchlog rank code-repair --delegate fixer --why',
    'vouchlog rank code-repair --as-of 2027-01-02T10:00:00Z',
  ])
  withFilters(ranking.option('--strategy <name>', 'quality (the default), cost, latency or balanced'))
    .option('--why', 'show the sources behind each place, their weights, and what was discounted')
    .option('--as-of <time>', 'the ranking as it stood at this time, or at the end of this date in UTC', asDateOrTime)
    .option('--log-size <n>', 'the ranking as it stood when the log had this many entries', asCount)
    .option('--limit <n>', 'how many to show', asCount, 10)
    .action(rank)

  const deciding = addCommand(
    program,
    'decide <skill>',
    'pick a delegate and fallbacks for a task; the pick is logged',
    [
      'vouchlog decide code-repair --task t-981',
      'vouchlog decide code-repair --strategy latency --exclude fixer --no-explore --json',
      'vouchlog decide code-repair --task t-982 --strategy cascade --miss-rate 0',
    ],
  )
  deciding.option('--strategy <name>', 'quality (the default), cost, latency, balanced, or cascade for a plan of steps')
  withFilters(withPlanOptions(deciding))
    .option('--task, --task-id <id>', 'your id for the task, which ties the decision to its lineage')
    .option('--exclude <id>', 'not this delegate; repeatable', collect)
    .option('--explore', 'now and then try a delegate that may be better (the default)')
    .option('--no-explore', 'always take the best that is known')
    .option('--contract-id <id>', 'only delegates that meet this contract')
    .option('--damage <amount>', 'what a failure of this task would cost, for the contract to weigh', asNumber)
    .action(decide)
}
