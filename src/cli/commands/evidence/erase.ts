import type { Command } from 'commander'
import { addCommand, asCount, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { show } from '../../output.ts'

async function erase(index: number, options: JsonOption & { reason?: string }): Promise<void> {
  const erased = await (await connect()).erase({ index, reason: options.reason })
  show(options, erased, () => [
    `Entry ${erased.log_index} erased the annex of entry ${index}.`,
    'An export drops it at its next run. Backups made before now still hold it.',
  ])
}

export function addEraseCommand(program: Command): void {
  addCommand(program, 'erase', "erase an entry's free text for good; the entry and its proofs stay", [
    'vouchlog erase 1240 --reason "it named a person"',
  ])
    .argument('<entry>', 'its log index', asCount)
    .option('--reason <text>', 'why, in words that need no erasing themselves')
    .action(erase)
}
