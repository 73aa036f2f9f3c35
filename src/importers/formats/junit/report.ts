// A JUnit XML report as one run, in which each test is a task.
import { createHash } from 'node:crypto'
import { basename, dirname, resolve } from 'node:path'
import { quote } from '../../../protocol/errors.ts'
import { plural } from '../../../protocol/text/words.ts'
import { printablePath, refuse, refuseAsEmpty } from '../../errors.ts'
import { groupsBy } from '../../groups.ts'
import type { Settings } from '../../options/settings.ts'
import { runDate } from '../../values/dates.ts'
import { TaskScores } from '../../values/task-scores.ts'
import { describeErrors, type FileMeasurement, onlyMetric, type ReadContext } from '../reader.ts'
import { type Report, readCases, type TestCase } from './cases.ts'

export type FileReport = Report & Pick<FileMeasurement, 'file'>

// jest-junit repeats a test's name as its class.
const nameOf = ({ suite, classname, name }: TestCase): string =>
  classname === name ? name : [classname || suite, name].filter(Boolean).join('::')

/** pytest-rerunfailures writes each failed attempt as a case with no outcome, so only the last case tells. */
function withoutRetries(runs: TestCase[]): TestCase[] {
  const last = runs.at(-1) as TestCase
  const isPytest = last.suite === 'pytest' || last.name.startsWith('test_')
  if (!isPytest || runs.length === 1) return runs
  // An error in a failed test's teardown is also a case of its own.
  const failure = last.outcome === 'error' ? runs.find(({ outcome }) => outcome === 'failed') : undefined
  return [{ ...(failure ?? last), retried: true }]
}

/** Each test's runs, by its id. Tests of one name in different suites are different tests. */
function testsOf(cases: TestCase[]): [string, TestCase[]][] {
  return groupsBy(cases, nameOf).flatMap((same) => {
    const suites = same.length > 1 ? groupsBy(same, ({ suite }) => suite) : [same]
    const prefix = (suite: string): string => (suites.length > 1 ? `${suite}::` : '')
    return suites.map((runs): [string, TestCase[]] => [prefix(runs[0].suite) + nameOf(runs[0]), withoutRetries(runs)])
  })
}

export async function readJunitReport({ source, tasks }: ReadContext): Promise<Report> {
  const report = await readCases(source)
  if (report.cases.length === 0 && report.broken === undefined) refuseAsEmpty('it has no test cases')
  return { ...report, cases: report.cases.filter((test) => tasks.has(nameOf(test), test.classname, test.suite)) }
}

function checkOneRun(reports: FileReport[]): void {
  const files = new Map<string, string>()
  for (const { cases, file } of reports) {
    for (const test of cases) {
      const key = `${test.suite}\n${nameOf(test)}`
      const other = files.get(key) ?? file.path
      if (other !== file.path) {
        refuse(printablePath(`${other} and ${file.path} both have ${quote(nameOf(test))}: import one run at a time`))
      }
      files.set(key, other)
    }
  }
}

/** One item of evidence stands for all of a run's files, since there may be hundreds. */
function evidenceOf([first, ...others]: [FileReport, ...FileReport[]]): FileMeasurement['file'] {
  if (others.length === 0) return first.file
  const hashes = [first, ...others].map(({ file }) => `${file.sha256}\n`).sort()
  const path = dirname(first.file.path)
  const sha256 = createHash('sha256').update(hashes.join('')).digest('hex')
  return { path, name: basename(resolve(path)), sha256, count: hashes.length }
}

/** Surefire and Gradle write a report for each class, so the reports of one import are one run. */
export function joinReports(
  reports: [FileReport, ...FileReport[]],
  settings: Settings,
  notes: string[],
): FileMeasurement[] {
  if (reports.length > 1) checkOneRun(reports)
  const file = evidenceOf(reports)
  const note = (text: string): void => void notes.push(`${printablePath(file.path)}: ${text}`)
  if (file.count) note(`read ${file.count} JUnit reports as one run`)
  const tally = new TaskScores()
  const seen = { passed: 0, failed: 0, error: 0, skipped: 0, flaky: 0 }
  for (const [id, runs] of testsOf(reports.flatMap(({ cases }) => cases))) {
    for (const { outcome, retried, latencyMs } of runs) {
      seen[outcome]++
      if (retried && outcome === 'passed') seen.flaky++
      if (outcome === 'skipped' || (outcome === 'error' && settings.skipErrors)) tally.set.add(id)
      else tally.add(id, Number(outcome === 'passed'), latencyMs)
    }
  }
  if (seen.passed + seen.failed === 0) {
    if (settings.tasks && tally.set.size === 0) return []
    refuse(
      `${printablePath(file.path)}: no test ran to its end (${seen.skipped} skipped, ${plural(seen.error, 'error')})`,
    )
  }
  if (seen.skipped > 0) note(`left out ${plural(seen.skipped, 'skipped test')}`)
  if (seen.error > 0) note(describeErrors(seen.error, 'test', settings))
  if (seen.flaky > 0) note(`${plural(seen.flaky, 'test')} passed only when run again, which counts as a pass`)
  if (tally.rows > tally.tasks)
    note(`${tally.rows} cases repeat ${plural(tally.tasks, 'test')}, each counted once at its mean`)
  const figures = tally.figures()
  const broken = reports.find((report) => report.broken !== undefined)?.broken
  const partial = broken === undefined ? figures.partial : `the tests of ${quote(broken)} did not run`
  const date = reports.reduce((last, { timestamp }) => Math.max(last, runDate(timestamp, settings) ?? 0), 0)
  return [
    { format: 'junit', file, metric: onlyMetric('pass_rate', settings), date: date || undefined, ...figures, partial },
  ]
}
