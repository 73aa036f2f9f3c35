// Rewrites the tables in docs/simulation.md, and draws docs/simulation.svg.
// Usage: npx tsx scripts/simulation-figures.ts [SEEDS] [MATRIX.csv …]
import { readFileSync, writeFileSync } from 'node:fs'
import { basename } from 'node:path'
import { readMatrix } from '../src/importers/matrix.ts'
import { RULES, realReplay, SCENARIOS, type Scenario, simulate } from '../src/simulation/index.ts'
import {
  busiestOfEquals,
  intervalCoverage,
  paperFigures,
  paperSweep,
  type SweepCell,
} from '../src/simulation/studies.ts'

const [seedsText = '100', ...matrices] = process.argv.slice(2)
const seeds = Number(seedsText)
const fewer = Math.ceil(seeds / 5)
const page = new URL('../docs/simulation.md', import.meta.url)

/** Replaces what stands between `<!-- name -->` and `<!-- end -->`. */
function fill(name: string, rows: (string | number)[][]): void {
  const line = (cells: (string | number)[]): string =>
    `| ${cells.map((cell) => (typeof cell === 'number' ? cell.toFixed(3) : cell)).join(' | ')} |\n`
  const [head = [], ...body] = rows
  const table = `${line(head)}|${'---|'.repeat(head.length)}\n${body.map(line).join('')}`
  const place = new RegExp(`(?<=<!-- ${name} -->\\n)[^]*?(?=<!-- end -->)`)
  writeFileSync(
    page,
    readFileSync(page, 'utf8').replace(place, () => table),
  )
}

async function tabulate(name: string, scenarios: Scenario[], seeds: number): Promise<void> {
  const rows = await simulate({
    seeds,
    scenarios,
    onProgress: ({ scenario, scores }) => console.log(scenario, scores.vouchlog),
  })
  fill(name, [
    [
      'Scenario',
      'What happens',
      'Blind',
      'Highest card',
      'Highest attested',
      'Mean of feedback',
      'Thompson sampling',
      'Vouchlog',
      'Worst seed',
      'Target',
    ],
    ...rows.map(({ scenario, what, scores, worst, target }) => [
      scenario,
      what,
      ...RULES.map((rule) => scores[rule]),
      worst,
      String(target ?? ''),
    ]),
  ])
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

const replays = await Promise.all(
  matrices.map(async (path) =>
    realReplay(await readMatrix(path, console.warn), `Real replay: ${basename(path, '.csv')}`),
  ),
)
await tabulate('targets', [...SCENARIOS.filter(({ target }) => target), ...replays], seeds)
await tabulate(
  'others',
  SCENARIOS.filter(({ target }) => !target),
  fewer,
)

const paper = await paperFigures({ seeds })
fill('paper', [
  ['', 'Highest card', 'Blind', 'Attested'],
  ['The paper', '0.55', '0.68', '0.95'],
  ['Here', paper.highest_card, paper.blind, paper.vouchlog],
])

const cells = await paperSweep({ seeds: Math.ceil(seeds / 20) })
const range = (rule: 'highest_card' | 'vouchlog'): (string | number)[] => [
  Math.min(...cells.map((cell) => cell[rule])),
  Math.max(...cells.map((cell) => cell[rule])),
  String(cells.filter((cell) => cell[rule] < cell.blind).length),
]
fill('sweep', [
  ['Rule', 'Worst cell', 'Best cell', 'Cells worse than blind'],
  ['Highest card', ...range('highest_card')],
  ['Vouchlog', ...range('vouchlog')],
])
writeFileSync(
  new URL('../docs/simulation.svg', import.meta.url),
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 290" font-family="sans-serif" font-size="13" text-anchor="middle">
<title>Mean quality of picks; orange is worse than picking blind</title>
<rect width="720" height="290" fill="white"/>
${heatMap(cells, 'highest_card', 'Highest card', 56)}
${heatMap(cells, 'vouchlog', 'Vouchlog', 416)}
</svg>\n`,
)

const coverage = await intervalCoverage({ seeds: fewer })
fill('coverage', [
  ['Evidence', 'Coverage', 'Mean width'],
  ...coverage.map(({ evidence, coverage, width }) => [evidence, coverage, width]),
])
fill('equals', [
  ['Even', 'Vouchlog'],
  [1 / 3, await busiestOfEquals({ seeds: fewer })],
])
