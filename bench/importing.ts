// `vouchlog import` of each format, and `compare`, at a usual size and at ten times that.
import { execFile } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { strToU8, zipSync } from 'fflate'
import { reportAmount } from './report.ts'
import { ADMIN_KEY, CLI, newFolder, startVouchlog, type Vouchlog } from './stage.ts'
import { below } from './workload.ts'

type Files = Record<string, string | Uint8Array | object>
type Row = { agent: string; task: string; score: number; latency_ms: number }

const times = <T>(length: number, make: (n: number) => T): T[] => Array.from({ length }, (_, n) => make(n))
const AGENTS = times(20, (n) => `agent-${n}`)
const ANSWER = 'Some reasoning, and then an answer. '.repeat(15)
const STAMP = '2026-01-05T10-00-00.000000'

const rowsOf = (tasks: number, agents = AGENTS): Row[] =>
  agents.flatMap((agent) =>
    times(tasks, (n) => ({ agent, task: `task-${n}`, score: below(2), latency_ms: below(9000) })),
  )
const runOf = (tasks: number): Row[] => rowsOf(tasks, ['agent'])
const cellsOf = (rows: Row[]): unknown[][] => [Object.keys(rows[0] as Row), ...rows.map(Object.values)]
const jsonLines = (rows: object[]): string => rows.map((row) => JSON.stringify(row)).join('\n')
const idsOf = (rows: Row[], wanted: number): string[] =>
  rows.flatMap(({ task, score }) => (score === wanted ? task : []))
const meanOf = (rows: Row[]): number => idsOf(rows, 1).length / rows.length

function workbook(rows: unknown[][]): Uint8Array {
  const cell = (value: unknown, place: string): string =>
    typeof value === 'number'
      ? `<c r="${place}"><v>${value}</v></c>`
      : `<c r="${place}" t="inlineStr"><is><t>${value}</t></is></c>`
  const sheet = rows.map(
    (row, n) => `<row r="${n + 1}">${row.map((value, at) => cell(value, `${'ABCD'[at]}${n + 1}`)).join('')}</row>`,
  )
  const type = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships'
  return zipSync({
    'xl/workbook.xml': strToU8(`<workbook xmlns:r="${type}"><sheets><sheet name="A" r:id="a"/></sheets></workbook>`),
    'xl/_rels/workbook.xml.rels': strToU8(
      `<Relationships><Relationship Id="a" Type="${type}/worksheet" Target="worksheets/a.xml"/></Relationships>`,
    ),
    'xl/worksheets/a.xml': strToU8(`<worksheet><sheetData>${sheet.join('')}</sheetData></worksheet>`),
  })
}

/** Each format's files for a number of tasks. Parquet is absent, since no dependency writes it. */
const TABLES: Record<string, (tasks: number) => Files> = {
  'long CSV': (tasks) => ({ 'a.csv': cellsOf(rowsOf(tasks)).join('\n') }),
  'wide CSV': (tasks) => ({
    'a.csv': [['task', ...AGENTS], ...times(tasks, (n) => [`task-${n}`, ...AGENTS.map(() => below(2))])].join('\n'),
  }),
  'JSON Lines': (tasks) => ({ 'a.jsonl': jsonLines(rowsOf(tasks)) }),
  'a JSON array': (tasks) => ({ 'a.json': rowsOf(tasks) }),
  xlsx: (tasks) => ({ 'a.xlsx': workbook(cellsOf(rowsOf(tasks))) }),
}

const RUNS: Record<string, (run: Row[]) => Files> = {
  JUnit: (run) => {
    const cases = run.map(
      ({ task, score }) =>
        `<testcase classname="a" name="${task}" time="1">${score ? '' : `<failure>${ANSWER}</failure>`}</testcase>`,
    )
    return { 'a.xml': `<testsuite name="a">${cases.join('\n')}</testsuite>` }
  },
  'SWE-bench': (run) => {
    const [unresolved_ids, resolved_ids] = [idsOf(run, 0), idsOf(run, 1)]
    return {
      'a.json': { total_instances: run.length, resolved_instances: resolved_ids.length, resolved_ids, unresolved_ids },
    }
  },
  Harbor: (run) => ({
    'result.json': {
      n_total_trials: run.length,
      stats: { evals: { a__b: { reward_stats: { reward: { 0: idsOf(run, 0), 1: idsOf(run, 1) } } } } },
    },
    ...Object.fromEntries(
      run.map(({ task }) => [
        `${task}/result.json`,
        { task_name: task, agent_result: { cost_usd: 0.1, text: ANSWER } },
      ]),
    ),
  }),
  'lm-eval': (run) => ({
    [`results_${STAMP}.json`]: {
      results: { quiz: { 'acc,none': meanOf(run) } },
      'n-samples': { quiz: { effective: run.length } },
    },
    [`samples_quiz_${STAMP}.jsonl`]: jsonLines(
      run.map(({ score }, doc_id) => ({ doc_id, resps: [ANSWER], filter: 'none', metrics: ['acc'], acc: score })),
    ),
  }),
  Inspect: (run) => ({
    'a.json': {
      status: 'success',
      eval: { task: 'quiz' },
      results: { scores: [{ name: 'match', metrics: { accuracy: { value: meanOf(run) } } }] },
      samples: run.map(({ task, score }) => ({
        id: task,
        messages: [{ content: ANSWER }],
        scores: { match: { value: score } },
      })),
    },
  }),
  promptfoo: (run) => ({
    'a.json': {
      results: run.map(({ task, score }) => ({
        provider: { id: 'a' },
        vars: { task },
        response: { output: ANSWER },
        success: score === 1,
      })),
    },
  }),
}

function folderOf(files: Files): string {
  const folder = newFolder()
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(
      join(folder, name),
      typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content),
    )
  }
  return folder
}

/** Has the command write its own processor time and peak memory to standard error as it ends. */
const METER = `data:text/javascript,import { readFileSync } from 'node:fs'; process.on('exit', () => {
  const { user, system } = process.cpuUsage();
  console.error('Used', user + system, readFileSync('/proc/self/status', 'utf8').match(/VmHWM.*/)[0]) })`

/** Processor time, of the command and the server together, varies less than elapsed time on a shared machine. */
async function measure(server: Vouchlog, work: string, args: string[]): Promise<void> {
  const env = { VOUCHLOG_HOME: server.home, VOUCHLOG_URL: server.url, VOUCHLOG_API_KEY: ADMIN_KEY }
  const before = server.cpuTime()
  const { stderr } = await promisify(execFile)(process.execPath, ['--import', METER, CLI, ...args], { env })
  const [, microseconds, kilobytes] = /Used (\d+) VmHWM:\s*(\d+)/.exec(stderr) ?? []
  reportAmount(`${work}: processor time`, Number(microseconds) / 1e6 + server.cpuTime() - before, 's')
  reportAmount(`${work}: the command's memory`, Number(kilobytes) / 1024, 'MB')
}

export async function importing(): Promise<void> {
  const server = await startVouchlog()
  for (const tasks of [500, 5000]) {
    const skillOf = (format: string): string[] => ['--skill', `${format.replaceAll(' ', '-')}-${tasks}`]
    const load = (format: string, size: string, files: Files, ...more: string[]): Promise<void> =>
      measure(server, `Import of ${format}, ${size}`, [
        'import',
        folderOf(files),
        '--issuer',
        'lab',
        '--register',
        ...skillOf(format),
        ...more,
      ])
    for (const [format, filesOf] of Object.entries(TABLES))
      await load(format, `${AGENTS.length} agents on ${tasks} tasks`, filesOf(tasks))
    for (const [format, filesOf] of Object.entries(RUNS))
      await load(format, `${tasks} tasks`, filesOf(runOf(tasks)), '--delegate-id', 'agent')
    // Both sides have the same scores, so that the gate passes.
    const same = folderOf({ 'a.csv': cellsOf(runOf(tasks)).join('\n') })
    for (const id of ['old', 'new'])
      await server.command('import', same, '--issuer', 'lab', '--register', '--delegate-id', id, ...skillOf('gate'))
    await measure(server, `\`compare\` on ${tasks} tasks`, ['compare', 'old', 'new', ...skillOf('gate')])
  }
  await server.stop()
}
