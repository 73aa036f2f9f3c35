import { basename } from 'node:path'
import type { Command } from 'commander'
import type { ResultsMatrix } from '../../../importers/observations/matrix.ts'
import { fail, quote } from '../../../protocol/errors.ts'
import type { CascadeReplay, Scenario, SimulationRow } from '../../../simulation/index.ts'
import { addCommand, asCount, collect, type JsonOption } from '../../command.ts'
import { asScore, note, plural, show, table, withProgress } from '../../output.ts'
import { cascadeLines } from './cascade-table.ts'
import { readPolicyChanges } from './policy.ts'

interface Options extends JsonOption {
  policy?: string[]
  seeds: number
  scenario?: string[]
  matrix?: string[]
  sheet?: string
  worlds?: number
  list?: boolean
}

const plain = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, '')

function named(all: readonly Scenario[], wanted: string): Scenario[] {
  const exact = all.filter(({ name }) => plain(name) === plain(wanted))
  const found = exact.length > 0 ? exact : all.filter(({ name }) => plain(name).includes(plain(wanted)))
  return found.length > 0 ? found : fail('NOT_FOUND', `no scenario is named ${quote(wanted)}: --list shows them`)
}

async function resultsIn(file: string, sheet?: string): Promise<ResultsMatrix & { name: string }> {
  const [{ readMatrix }, { nameOf, naming, rereadable }] = await Promise.all([
    import('../../../importers/observations/matrix.ts'),
    import('../../input.ts'),
  ])
  const about = (text: string): string => `${nameOf(file)}: ${text}`
  const path = await rereadable(file)
  const matrix = await naming(
    nameOf(file),
    readMatrix(path, (text) => note(about(text)), { sheet }),
  )
  if (!matrix.costs) note(about('cascades are not replayed, since that needs a cost_usd for each agent'))
  return { ...matrix, name: basename(nameOf(file)) }
}

function resultsTable(rows: SimulationRow[]): string[] {
  const rules = Object.keys(rows[0]?.scores ?? {}).map((rule) => rule.replaceAll('_', ' ').toUpperCase())
  return table(
    ['SCENARIO', ...rules, 'WORST', 'TARGET', ''],
    rows.map(({ scenario, scores, worst, target }) => {
      const isShort = target !== null && scores.vouchlog < target
      return [scenario, ...Object.values(scores).map(asScore), asScore(worst), target, isShort ? 'below target' : '']
    }),
  )
}

async function run(options: Options): Promise<void> {
  const [{ SCENARIOS, realReplay, replayCascades, simulate, simulateWorlds }, { DEFAULT_POLICY, Policy }, { parse }] =
    await Promise.all([
      import('../../../simulation/index.ts'),
      import('../../../protocol/stored/policy.ts'),
      import('../../../protocol/parse.ts'),
    ])
  if (options.list) {
    const listed = SCENARIOS.map(({ name, what }) => ({ name, what }))
    return show(options, listed, () => table(['SCENARIO', 'WHAT HAPPENS'], listed.map(Object.values)))
  }
  const { seeds, scenario, matrix, worlds } = options
  const policy = parse(Policy, { ...DEFAULT_POLICY, ...(await readPolicyChanges(options.policy ?? [])) }, 'the policy')
  const scenarios = [
    ...new Set(scenario?.flatMap((wanted) => named(SCENARIOS, wanted)) ?? (matrix || worlds ? [] : SCENARIOS)),
  ]
  const cascades: (CascadeReplay & { name: string })[] = []
  for (const file of matrix ?? []) {
    const { name, scores, costs } = await resultsIn(file, options.sheet)
    scenarios.push(realReplay(scores, `Replay of ${name}`))
    if (costs) cascades.push({ name, ...replayCascades({ scores, costs }, seeds, policy) })
  }
  const rows = await withProgress('Scenarios played', (update) =>
    simulate({ policy, seeds, scenarios, onProgress: (_, done, total) => update(done, total) }),
  )
  const summary =
    worlds === undefined
      ? undefined
      : await withProgress('Worlds played', (update) =>
          simulateWorlds(worlds, { policy, onProgress: (_, done, total) => update(done, total) }),
        )
  if (summary) rows.push(summary)
  const means = [scenarios.length > 0 && plural(seeds, 'seed'), summary?.scenario].filter(Boolean)
  show(options, { policy, seeds, rows, cascades }, () => [
    `The true quality of each rule's picks over the best possible: a mean of ${means.join(', or of ')}.`,
    '',
    resultsTable(rows),
    summary && ['', `${summary.scenario}, ${summary.what}.`],
    cascades.map(cascadeLines),
  ])
}

export function addSimulateCommand(program: Command): void {
  addCommand(program, 'simulate', 'try the ranking rule against attacks, beside other rules; needs no server', [
    'vouchlog simulate',
    'vouchlog simulate --scenario rogue --seeds 20 --policy router_cap=100',
    'vouchlog simulate --matrix results.csv',
    'vouchlog simulate --worlds 200',
  ])
    .option('--policy <change>', 'change the default policy: NAME=VALUE, or a JSON file; repeatable', collect)
    .option('--seeds <n>', 'how many times to play each scenario', asCount, 3)
    .option('--scenario <name>', 'only scenarios whose name holds this; repeatable', collect)
    .option(
      '--matrix <file>',
      'replay real results: a row for each agent and task, with costs for cascades; repeatable',
      collect,
    )
    .option('--sheet <name>', 'the sheet of a workbook that holds the results')
    .option('--worlds <n>', 'play so many random worlds, once each, and sum them up in one row', asCount)
    .option('--list', 'describe the scenarios, and stop')
    .action(run)
}
