// Working on contracts before any task runs. Neither command needs a server.
import type { Command } from 'commander'
import { addCommand, asNumber, type JsonOption } from '../../command.ts'
import { jsonLines, print, show, table } from '../../output.ts'
import { readContracts } from './files.ts'

const VERDICTS = { yes: 'Yes: every check holds.', no: 'No: a check fails.', cannot_tell: 'Cannot tell.' }

async function check(paths: string[], options: JsonOption & { tolerance?: number; strict?: boolean }): Promise<void> {
  const { checkChain } = await import('../../../contracts/index.ts')
  const { names, contracts } = await readContracts(paths)
  const result = checkChain(contracts, options)
  const rows = result.findings.map(({ contract, check, answer, place, reason }) => [
    names[contract],
    check,
    answer.replace('_', ' '),
    [place, reason].filter(Boolean).join(': '),
  ])
  show(options, result, () => [
    table(['CONTRACT', 'CHECK', 'ANSWER', 'WHERE AND WHY'], rows),
    '',
    VERDICTS[result.answer],
  ])
  if (result.answer === 'no' || (options.strict && result.answer !== 'yes')) process.exitCode = 1
}

async function composeFiles(paths: string[]): Promise<void> {
  const { compose } = await import('../../../contracts/index.ts')
  print(jsonLines(compose((await readContracts(paths)).contracts)))
}

export function addDesignCommands(group: Command): void {
  addCommand(group, 'check <files...>', 'check a contract, or a chain of them, before it is used; fails on a no', [
    'vouchlog contract check scan.json',
    'vouchlog contract check a-to-b.json b-to-c.json --tolerance 50 --strict',
  ])
    .option('--tolerance <amount>', "the exposure that may go unreviewed, in the contract's currency", asNumber)
    .option('--strict', 'fail also when a check cannot tell')
    .action(check)

  addCommand(group, 'compose <files...>', 'print one contract for a chain, first delegator first', [
    'vouchlog contract compose a-to-b.json b-to-c.json > a-to-c.json',
  ]).action(composeFiles)
}
