// The gate for a release: whether a new version is worse than the old.
import { type Command, Option } from 'commander'
import type { Verdict } from '../../../protocol/routes/comparisons.ts'
import type { Input } from '../../../protocol/routes/index.ts'
import { addCommand, asNumber, fieldsOf, type JsonOption } from '../../command.ts'
import { connect } from '../../connect.ts'
import { show } from '../../output.ts'

interface Options extends JsonOption {
  format: 'text' | 'markdown'
  limit?: number
  sharedOnly?: boolean
}

/** 1 is any other error, so a script can tell a worse version from a registry that is down. */
const EXIT_CODES: Record<Verdict, number> = { better: 0, no_worse: 0, worse: 2, cannot_tell: 3 }
const TASKS_SHOWN = 20

async function compare(old: string, candidate: string, { format, ...options }: Options): Promise<void> {
  const limit = options.limit ?? (options.json ? undefined : TASKS_SHOWN)
  const query = { ...fieldsOf<Input<'compare'>>(options), old, new: candidate, limit }
  const comparison = await (await connect()).compare(query)
  const { MARKDOWN, reportOn, TEXT } = await import('./comparison-report.ts')
  show(options, comparison, () => reportOn(comparison, format === 'markdown' ? MARKDOWN : TEXT, options.sharedOnly))
  process.exitCode = EXIT_CODES[comparison.verdict]
}

export function addCompareCommand(program: Command): void {
  addCommand(program, 'compare <old> <new>', 'say whether one delegate or version is worse than another', [
    'vouchlog compare fixer fixer@2027.02 --skill code-repair',
    'vouchlog compare fixer@2027.01 fixer@2027.02 --skill code-repair --format markdown',
    'vouchlog compare fixer patcher --skill code-repair --reporter gateway --margin 0.05',
  ])
    .requiredOption('--skill <skill>', 'the skill to compare them in')
    .option('--margin <score>', 'the fall in score that still counts as no worse (default: 0.02)', asNumber)
    .option('--shared-only', 'leave out the tasks that the new side lacks, which may otherwise keep it from passing')
    .option('--benchmark <name>', 'use only attestations on this benchmark')
    .option('--issuer <id>', "use only this issuer's attestations")
    .option('--reporter <id>', "use this reporter's observations")
    .option(
      '--limit <n>',
      'how many lost, gained and missing tasks to list; 0 for none (default: 20, or 1000 in JSON)',
      asNumber,
    )
    .addOption(
      new Option('--format <format>', 'markdown suits a pull request')
        .choices(['text', 'markdown'])
        .default('text')
        .conflicts('json'),
    )
    .addHelpText(
      'after',
      '\nEach side is a delegate, or delegate@version. The exit code is 0 for better or no_worse,\n2 for worse, 3 for cannot_tell, and 1 for an error.',
    )
    .action(compare)
}
