// Regular expressions from contracts run on RE2, which never backtracks.
import { RE2JS } from 're2js'
import { fail, quote } from '../../protocol/errors.ts'
import { CONTRACT_LIMITS } from '../document/limits.ts'
import { spend, textSteps } from './work-meter.ts'

export interface Pattern {
  test(text: string): boolean
}

/** JSON Schema writes patterns as ECMAScript does, and CEL as RE2 does. */
export function compilePattern(source: string, syntax: 'ecmascript' | 're2'): Pattern {
  const refuse = (reason: string): never => fail('INVALID_CONTRACT', `the pattern ${quote(source)} ${reason}`)
  const { patternLength, patternInstructions } = CONTRACT_LIMITS
  if (source.length > patternLength) refuse(`is longer than ${patternLength} characters`)
  let program: RE2JS
  try {
    program = RE2JS.compile(syntax === 're2' ? source : RE2JS.translateRegExp(source))
  } catch (error) {
    return refuse(`is not valid RE2, which has no look-around or back-references: ${quote((error as Error).message)}`)
  }
  const size = program.programSize()
  if (size > patternInstructions) refuse(`repeats too much: the limit is ${patternInstructions} instructions`)
  spend(500 + 10 * size)
  return {
    test(text: string): boolean {
      spend(1 + textSteps(text.length) * size)
      return program.test(text)
    },
  }
}
