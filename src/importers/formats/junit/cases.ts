// The test cases of a JUnit XML report, read as a stream. Entities are never expanded or fetched.
import { SaxesParser } from 'saxes'
import { refuse, refuseAsDamaged, refuseAsEmpty } from '../../errors.ts'
import type { Source } from '../../files/source.ts'
import { IMPORT_LIMITS, mebibytes } from '../../limits.ts'

export interface TestCase {
  /** The names of the suites around it. */
  suite: string
  classname: string
  name: string
  outcome: 'passed' | 'failed' | 'error' | 'skipped'
  /** It failed before this, its last attempt. */
  retried: boolean
  latencyMs?: number
}

export interface Report {
  cases: TestCase[]
  timestamp?: string
  /** A suite that could not be loaded or built, whose tests are therefore missing. */
  broken?: string
}

type Attributes = Record<string, string | undefined>

/** How pytest, go-junit-report and jest-junit stand in for the tests that they could not load. */
const NOT_LOADED = /^(?:collection failure|\[(?:build|setup) failed\]|Build error|Test suite failed to run)$/

function readChild(test: TestCase, tag: string, { type = '' }: Attributes): void {
  if (/^(?:flaky|rerun)(?:Failure|Error)$/.test(tag)) test.retried = true
  else if (tag === 'failure' || (tag === 'skipped' && /^(?:pytest\.)?xfail$/i.test(type))) test.outcome = 'failed'
  else if (tag === 'error' && test.outcome !== 'failed') test.outcome = 'error'
  else if (tag === 'skipped' && test.outcome === 'passed') test.outcome = 'skipped'
}

function caseOf({ classname = '', name = '', time, status = '' }: Attributes, suite: string): TestCase {
  // GoogleTest and CTest also give the outcome as a status.
  const skipped = /^(?:notrun|disabled|skipped)$/i.test(status)
  const outcome = skipped ? 'skipped' : /^fail(?:ed)?$/i.test(status) ? 'failed' : 'passed'
  const ms = Math.round(Number(time || Number.NaN) * 1e6) / 1e3
  const latencyMs = ms >= 0 && Number.isFinite(ms) ? ms : undefined
  return { suite, classname: classname.trim(), name: name.trim(), outcome, retried: false, latencyMs }
}

export async function readCases(source: Source): Promise<Report> {
  const { xmlBytes, xmlDepth, testCases } = IMPORT_LIMITS
  const report: Report = { cases: [] }
  const open: { tag: string; suite: string }[] = []
  const parser = new SaxesParser()
  parser.on('opentag', ({ name: tag, attributes }) => {
    const parent = open.at(-1)
    if (!parent && !/^testsuites?$/.test(tag)) refuseAsEmpty('it is XML, but not a JUnit report')
    if (source.size > xmlBytes)
      refuse(`it is ${mebibytes(source.size)} of XML, past the limit of ${mebibytes(xmlBytes)}`)
    const { name = '', message = '', timestamp } = attributes as Attributes
    const around = parent?.suite ?? ''
    const suite = tag === 'testsuite' && name ? (around ? `${around}/${name}` : name) : around
    if (open.push({ tag, suite }) > xmlDepth) refuse(`it is nested too deep: the limit is ${xmlDepth} levels`)
    const test = parent?.tag === 'testcase' ? report.cases.at(-1) : undefined
    if (test) readChild(test, tag, attributes)
    // jest-junit dates a suite that never started at the epoch.
    else if (tag === 'testsuite') report.timestamp ??= timestamp?.startsWith('1970-') ? undefined : timestamp
    else if (tag === 'testcase' && report.cases.push(caseOf(attributes, suite)) > testCases)
      refuse(`it has more than the limit of ${testCases} test cases`)
    if (tag !== 'error' && tag !== 'failure') return
    // go-junit-report writes a test named "Failure" for a package that panicked outside its tests.
    const panicked = test?.name === 'Failure' && message === 'Runtime error'
    if (!test || panicked || [message, test.name, test.classname].some((text) => NOT_LOADED.test(text)))
      report.broken ??= test?.classname || test?.name || suite
  })
  parser.on('closetag', () => open.pop())
  try {
    let started = false
    for await (const chunk of source.text()) {
      // Test output often holds terminal escapes, which XML forbids and some reporters write anyway.
      const text = chunk.replace(/[^\P{Cc}\t\n\r]/gu, ' ')
      parser.write(started ? text : text.trimStart())
      started = true
    }
    parser.close()
  } catch (error) {
    refuseAsDamaged('the XML', error)
  }
  return report
}
