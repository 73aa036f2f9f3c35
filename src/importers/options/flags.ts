// The flags that name an import's options, in the command and in messages. Declaring them loads no library.

const HELP = {
  skill: ['<skill>', 'the skill that the results measure'],
  benchmark: ['<name>', 'name the benchmark, which makes the claims externally_benchmarked'],
  delegateId: ['<id>', 'the delegate that was measured, in place of the name in the file'],
  modelVersion: ['<version>', 'the model version that was measured'],
  agents: ['<names>', 'only these agents, models or providers (comma-separated; * matches any text)'],
  tasks: ['<names>', 'only these tasks or groups (comma-separated; * matches any text)'],
  metric: ['<name>', "the metric to attest (default: the tool's headline metric)"],
  scale: [
    '<top>',
    'the top score: 100 for percentages, 1 for fractions, "count" for tasks passed, or "max" for a max_score column',
  ],
  sampleSize: ['<n>', 'the number of tasks behind each score that has no count'],
  date: ['<date>', 'when the run was made, in place of the date in the file'],
  dateOrder: ['<order>', 'how to read a date such as 01/02/2026: dmy, mdy or ymd'],
  allowIncomplete: ['', 'accept a partial, failed or cancelled run; a partial one is a benchmark of its own'],
  skipErrors: ['', 'leave out the tasks that ended in an error, which otherwise count as failures'],
  sheet: ['<name>', 'the sheet of a workbook that holds the results'],
  wide: ['<kind>', "what a wide table's columns of scores are: agents, tasks or benchmarks"],
  agentColumn: ['<name>', 'the column that names the agent'],
  taskColumn: ['<name>', 'the column that identifies a task, or several (comma-separated)'],
  benchmarkColumn: ['<name>', "the column that names each row's benchmark"],
  scoreColumn: ['<name>', 'the column of scores'],
  countColumn: ['<name>', "the column with a leaderboard's number of tasks, or none"],
  versionColumn: ['<name>', 'the column of model versions'],
  dateColumn: ['<name>', 'the column of run dates'],
  costColumn: ['<name>', 'the column with the cost of one task, in US dollars'],
  latencyColumn: ['<name>', 'the column with the time of one task, in milliseconds'],
  decimal: ['<mark>', 'how to read a number such as 1,234: its decimal mark is a point or a comma'],
  encoding: ['<name>', 'the text encoding, such as windows-1251 or shift_jis'],
} satisfies Record<string, [argument: string, description: string]>

export type OptionName = keyof typeof HELP

export const flag = (key: OptionName): string => `--${key.replace(/[A-Z]/g, (first) => `-${first.toLowerCase()}`)}`

/** One row for each option. `key` is its name in ImportOptions, and the camel case of its flag. */
export const IMPORT_FLAGS = (Object.keys(HELP) as OptionName[]).map((key) => ({
  key,
  flags: `${flag(key)} ${HELP[key][0]}`.trim(),
  description: HELP[key][1],
  required: key === 'skill',
}))
