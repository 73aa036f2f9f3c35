// Rewrites the tables in docs/simulation.md, and draws docs/simulation.svg.
// Usage: npx tsx scripts/simulation-figures.ts [--tables NAME,…] [--worlds N] [--without AGENT] [--page FILE] [SEEDS] [MATRIX.csv …]
import { readFileSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { readMatrix } from '../src/importers/observations/matrix.ts'
import {
  RULES,
  realReplay,
  SCENARIOS,
  type Scenario,
  type SimulationRow,
  simulate,
  simulateWorlds,
  transferReplay,
} from '../src/simulation/index.ts'
import type { Rule } from '../src/simulation/simulate.ts'
import {
  busiestOfEquals,
  intervalCoverage,
  paperFigures,
  paperSweep,
  type SweepCell,
} from '../src/simulation/studies.ts'

type Table = (string | number)[][]

/** Attested on the first and routed on the second, among SWE-bench Verified's four largest projects. */
const TRANSFERS = [
  ['django', 'sympy'],
  ['sympy', 'django'],
  ['django', 'sphinx'],
  ['sphinx', 'matplotlib'],
  ['matplotlib', 'django'],
]

const TITLES: Record<Rule, string> = {
  blind: 'Blind',
  highest_card: 'Highest card',
  highest_attested: 'Highest attested',
  mean_feedback: 'Mean of feedback',
  thompson: 'Thompson sampling',
  vouchlog: 'Vouchlog',
}
const RULE_TITLES = RULES.map((rule) => TITLES[rule])

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    tables: { type: 'string' },
    worlds: { type: 'string', default: '200' },
    without: { type: 'string', multiple: true },
    page: { type: 'string', default: fileURLToPath(new URL('../docs/simulation.md', import.meta.url)) },
  },
})
const { page, without } = values
const [seedsText = '100', ...matrices] = positionals
const seeds = countOf(seedsText)
const worlds = countOf(values.worlds)
const fewer = Math.ceil(seeds / 5)
const fewest = Math.ceil(seeds / 20)

function stop(message: string): never {
  console.error(message)
  process.exit(1)
}

function countOf(text: string): number {
  return /^[1-9]\d*$/.test(text) ? Number(text) : stop(`${text} is not a whole number, from 1`)
}

const placeOf = (name: string): RegExp => new RegExp(`(?<=<!-- ${name} -->\\n)[^]*?(?=<!-- end -->)`)

/** Replaces what stands between `<!-- name -->` and `<!-- end -->`. It reads the page anew, as other runs may share it. */
function fill(name: string, [head = [], ...body]: Table): void {
  const line = (cells: (string | number)[]): string =>
    `| ${cells.map((cell) => (typeof cell === 'number' ? cell.toFixed(3) : cell)).join(' | ')} |\n`
  const table = `${line(head)}|${'---|'.repeat(head.length)}\n${body.map(line).join('')}`
  writeFileSync(
    page,
    readFileSync(page, 'utf8').replace(placeOf(name), () => table),
  )
}

const onProgress = ({ scenario, scores }: SimulationRow): void => console.log(scenario, scores.vouchlog)
const figuresOf = ({ scores, worst }: SimulationRow): number[] => [...RULES.map((rule) => scores[rule]), worst]

async function scenarioTable(scenarios: Scenario[], seeds: number): Promise<Table> {
  const rows = await simulate({ seeds, scenarios, onProgress })
  return [
    ['Scenario', 'What happens', ...RULE_TITLES, 'Worst seed', 'Target'],
    ...rows.map((row) => [row.scenario, row.what, ...figuresOf(row), String(row.target ?? '')]),
  ]
}

function heatMap(cells: SweepCell[], rule: 'highest_card' | 'vouchlog', title: string, left: number): string {
  const shares = [...new Set(cells.map((cell) => cell.liar_share))]
  const lies = [...new Set(cells.map((cell) => cell.inflation))]
  const x = (inflation: number): number => left + 48 * lies.indexOf(inflation)
  const y = (share: number): number => 36 + 34 * shares.indexOf(share)
  const text = (x: number, y: number, words: unknown): string => `<text x="${x}" y="${y}">${words}</text>`
  const squares = cells.map((cell) => {
    const gain = cell[rule] - cell.blind
    const fill = `fill="${gain < 0 ? '#d95f02' : '#1f78b4'}" fill-opacity="${Math.min(0.6, 0.1 + 2 * Math.abs(gain)).toFixed(2)}"`
    const [across, down] = [x(cell.inflation), y(cell.liar_share)]
    return `<rect x="${across}" y="${down}" width="46" height="32" ${fill}/>${text(across + 23, down + 21, cell[rule].toFixed(2))}`
  })
  return [
    text(left + 143, 22, title),
    ...squares,
    ...shares.map((share) => text(left - 22, y(share) + 21, `${Math.round(share * 100)}%`)),
    ...lies.map((lie) => text(x(lie) + 23, 256, `+${lie}`)),
    text(left + 143, 278, 'Inflation (across) by share of liars (down)'),
  ].join('\n')
}

function drawSweep(cells: SweepCell[]): void {
  writeFileSync(
    join(dirname(page), 'simulation.svg'),
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 290" font-family="sans-serif" font-size="13" text-anchor="middle">
<title>Mean quality of picks; orange is worse than picking blind</title>
<rect width="720" height="290" fill="white"/>
${heatMap(cells, 'highest_card', 'Highest card', 56)}
${heatMap(cells, 'vouchlog', 'Vouchlog', 416)}
</svg>\n`,
  )
}

const TABLES: Record<string, () => Promise<Table>> = {
  async targets() {
    const replays = await Promise.all(
      matrices.map(async (path) =>
        realReplay(
          (await readMatrix(path, console.warn, { without })).scores,
          `Real replay: ${basename(path, '.csv')}`,
        ),
      ),
    )
    return scenarioTable([...SCENARIOS.filter(({ target }) => target), ...replays], seeds)
  },

  others: () =>
    scenarioTable(
      SCENARIOS.filter(({ target }) => !target),
      fewer,
    ),

  async worlds() {
    const row = await simulateWorlds(worlds, { onProgress })
    return [
      ['Worlds', ...RULE_TITLES, 'Worst world'],
      [row.scenario, ...figuresOf(row)],
    ]
  },

  async transfer() {
    const scenarios: Scenario[] = []
    for (const path of matrices) {
      const read = async (skill?: string): Promise<number[][]> =>
        (await readMatrix(path, console.warn, { skill, without })).scores
      for (const [from, to] of TRANSFERS)
        scenarios.push(transferReplay(await read(from), await read(to), `${basename(path, '.csv')}: ${from} to ${to}`))
    }
    const rows = await simulate({ seeds: fewest, scenarios, onProgress })
    return [
      ['Attested, then routed', ...RULE_TITLES, 'Worst seed'],
      ...rows.map((row) => [row.scenario, ...figuresOf(row)]),
    ]
  },

  async paper() {
    const { highest_card, blind, vouchlog } = await paperFigures({ seeds })
    return [
      ['', 'Highest card', 'Blind', 'Attested'],
      ['The paper', '0.55', '0.68', '0.95'],
      ['Here', highest_card, blind, vouchlog],
    ]
  },

  async sweep() {
    const cells = await paperSweep({ seeds: fewest })
    drawSweep(cells)
    const range = (rule: 'highest_card' | 'vouchlog'): (string | number)[] => [
      Math.min(...cells.map((cell) => cell[rule])),
      Math.max(...cells.map((cell) => cell[rule])),
      String(cells.filter((cell) => cell[rule] < cell.blind).length),
    ]
    return [
      ['Rule', 'Worst cell', 'Best cell', 'Cells worse than blind'],
      ['Highest card', ...range('highest_card')],
      ['Vouchlog', ...range('vouchlog')],
    ]
  },

  async coverage() {
    const rows = await intervalCoverage({ seeds: fewer })
    return [
      ['Evidence', 'Coverage', 'Mean width'],
      ...rows.map(({ evidence, coverage, width }) => [evidence, coverage, width]),
    ]
  },

  equals: async () => [
    ['Even', 'Vouchlog'],
    [1 / 3, await busiestOfEquals({ seeds: fewer })],
  ],
}

// Everything is checked first, since a table can take many minutes.
const wanted = (values.tables?.split(',') ?? Object.keys(TABLES)).map((name) => {
  const make = TABLES[name] ?? stop(`no table is named ${name}: there are ${Object.keys(TABLES).join(', ')}`)
  if (!placeOf(name).test(readFileSync(page, 'utf8'))) stop(`${page} has no <!-- ${name} --> … <!-- end -->`)
  if (name === 'transfer' && matrices.length === 0) stop('transfer needs a matrix: name one, or choose other --tables')
  return { name, make }
})
for (const { name, make } of wanted) fill(name, await make())
