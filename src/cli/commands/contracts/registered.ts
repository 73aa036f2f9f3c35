// Contracts in the registry.
import type { Command } from 'commander'
import type { Input, Reply } from '../../../protocol/routes/index.ts'
import { addCommand, asCount, asEndTime, asTime, fieldsOf, type JsonOption } from '../../command.ts'
import { connect, listAll } from '../../connect.ts'
import { details, indented, type Lines, optionalTable, plural, show, table } from '../../output.ts'
import { readOneContract } from './files.ts'
import { violationsInWords } from './lineage.ts'

/** Like `show`, for a result that may have registered a contract. */
export function showRegistered(
  options: JsonOption,
  value: object,
  made?: Reply<'registerContract'>,
  lines?: Lines,
): void {
  show(
    options,
    value,
    () => [lines, made && `The contract ${made.id} is logged as entry ${made.log_index}.`],
    made?.notes,
  )
}

async function register(path: string, options: JsonOption): Promise<void> {
  const contract = await readOneContract(path)
  const registered = await (await connect()).registerContract(contract)
  showRegistered(options, registered, registered)
}

const exposureLeft = ({ remaining_exposure: left }: Reply<'listContracts'>['contracts'][number]): string | undefined =>
  left && `${left.amount} ${left.currency} ${left.period}`

async function list(options: JsonOption): Promise<void> {
  const query = fieldsOf<Input<'listContracts'>>(options)
  const contracts = await listAll((await connect()).listContracts, query, (page) => page.contracts)
  const header = ['ID', 'STATUS', 'REGISTERED BY', 'DELEGATEE', 'EXPOSURE LEFT']
  const rows = contracts.map((it) => [it.id, it.status, it.registered_by, it.terms.delegatee ?? '*', exposureLeft(it)])
  show(options, { contracts }, () => table(header, rows, 'No contracts. `vouchlog contract register` adds one.'))
}

async function showOne(id: string, options: JsonOption): Promise<void> {
  const found = await (await connect()).getContract({ id })
  const { max_ete: { currency, ...periods } = {}, ...terms } = found.terms
  const facts = details([
    ['registered by', `${found.registered_by}, as entry ${found.log_index}`],
    ...Object.entries(terms),
    ...Object.entries(periods).map(([period, most]): [string, string] => [`max_ete ${period}`, `${most} ${currency}`]),
    ['exposure left', exposureLeft(found)],
    ['document', found.contract ? '--json has it' : 'erased'],
  ])
  show(options, found, () => [`${found.id}: ${found.status}`, indented(facts)])
}

function reportLines(report: Reply<'contractReport'>): Lines {
  const { id, decisions, reports, violated, violations, by_code, exposure, currency, unscored } = report
  const periods = exposure.map(({ period, window, limit, reserved, realised, exceeded }) => {
    return [period, window ?? 'largest', limit, reserved, realised, exceeded ? 'over the limit' : '']
  })
  const rows = violations.map((one) => [one.at, one.task_id, one.delegate_id, violationsInWords(one.violations)])
  return [
    `${id}: ${plural(decisions, 'decision')}, ${plural(reports, 'report')}, ${violated} with a violation`,
    optionalTable(['PERIOD', 'WINDOW', `LIMIT (${currency})`, 'RESERVED', 'REALISED', ''], periods),
    periods.length > 0 && unscored > 0 && `${plural(unscored, 'decision')} with no score yet counted as reserved.`,
    violated > 0 && ['', details(by_code.map(({ code, count }) => [code, count]))],
    violated > 0 && ['', table(['REPORTED', 'TASK', 'DELEGATE', 'VIOLATIONS'], rows)],
    violated > rows.length && `and ${violated - rows.length} earlier: raise --limit, or give --until`,
  ]
}

async function report(id: string, options: JsonOption): Promise<void> {
  const found = await (await connect()).contractReport({ ...fieldsOf<Input<'contractReport'>>(options), id })
  show(options, found, () => reportLines(found))
}

export function addRegisteredCommands(group: Command): void {
  addCommand(group, 'register <file>', 'log a contract of either kind', [
    'vouchlog contract register scan.json',
    'vouchlog contract compose a-to-b.json b-to-c.json | vouchlog contract register -',
  ]).action(register)

  addCommand(group, 'list', 'list the contracts that you may read', ['vouchlog contract list --status usable'])
    .option('--status <status>', 'usable or expired')
    .action(list)

  addCommand(group, 'show <id>', "show a contract's terms, and the exposure that it has left", [
    'vouchlog contract show 550e8400-e29b-41d4-a716-446655440000',
  ]).action(showOne)

  addCommand(group, 'report <id>', "show a contract's violations, and the exposure that it really had", [
    'vouchlog contract report 550e8400-e29b-41d4-a716-446655440000 --since 2027-01-01',
  ])
    .option('--since <time>', 'from this time on', asTime)
    .option('--until <time>', 'up to this time', asEndTime)
    .option('--limit <n>', 'how many violations to list', asCount, 20)
    .action(report)
}
