// CEL conditions with a limit on work. The library limits only an expression's size, so its evaluator is metered here.
import { type ASTNode, Environment } from '@marcbachmann/cel-js'
import { fail, LdpError, quote } from '../protocol/errors.ts'
import { CONTRACT_LIMITS } from './limits.ts'
import { compilePattern, type Pattern } from './pattern.ts'
import { spend, textSteps } from './work.ts'

export interface Variables {
  input: unknown
  output?: unknown
  usage?: unknown
}

export interface CompiledExpression {
  /** Why the condition does not hold; undefined if it does. */
  (variables: Variables): string | undefined
  readsOutput: boolean
}

interface Evaluator {
  run(node: ASTNode, context: unknown): unknown
}

const LOOPS = new Set(['all', 'exists', 'exists_one', 'map', 'filter'])
const READS_DEEPLY = new Set(['==', '!=', 'in', '+', 'join'])
const ERROR_STEPS = 200
const TIME_ZONE_STEPS = 1000

/** What each operand costs, by its value. It is charged before the operation that takes it. */
const charges = new WeakMap<ASTNode, (value: unknown) => void>()
/** The patterns of the expression that is running. */
let patterns = new Map<string, Pattern>()

function chargeTop(value: unknown): void {
  if (typeof value === 'string' || value instanceof Uint8Array) spend(textSteps(value.length))
  else if (typeof value === 'object' && value !== null && !Array.isArray(value)) spend(Object.keys(value).length)
}

function chargeAll(value: unknown): void {
  spend(0.25)
  chargeTop(value)
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return
  for (const member of Object.values(value)) chargeAll(member)
}

function chargeFor(operation: string): (value: unknown) => void {
  // The library reads a duration with a pattern that takes cubic time, and a time zone through Intl.
  if (operation === 'duration') return (value) => spend(typeof value === 'string' ? textSteps(value.length ** 3) : 0)
  if (operation.startsWith('get')) return (value) => spend(typeof value === 'string' ? TIME_ZONE_STEPS : 0)
  return READS_DEEPLY.has(operation) ? chargeAll : chargeTop
}

/** Every node is evaluated through `run`, and a function is called with the evaluator as `this`. */
function installMeter(this: Evaluator): boolean {
  const run = this.run.bind(this)
  this.run = (node: ASTNode, context: unknown): unknown => {
    spend(1)
    try {
      const value = run(node, context)
      charges.get(node)?.(value)
      return value
    } catch (error) {
      spend(ERROR_STEPS)
      throw error
    }
  }
  return true
}

const environment = new Environment({
  homogeneousAggregateLiterals: false,
  limits: { maxAstNodes: CONTRACT_LIMITS.expressionNodes, maxDepth: CONTRACT_LIMITS.expressionDepth },
})
  .registerVariable('input', 'dyn')
  .registerVariable('output', 'dyn')
  .registerVariable('usage', 'dyn')
  .registerFunction('string.matchesRe2(string): bool', (text: string, source: string) =>
    patterns.get(source)?.test(text),
  )
  .registerFunction('installMeter(): bool', installMeter)
environment.evaluate('installMeter()')

const operandsOf = (node: ASTNode): ASTNode[] =>
  node.op === 'value' ? [] : [node.args].flat(2).filter((part): part is ASTNode => typeof part === 'object')

const mentionsOutput = (node: ASTNode): boolean =>
  node.op === 'id' ? node.args === 'output' : operandsOf(node).some(mentionsOutput)

function refuse(reason: string): never {
  return fail('INVALID_CONTRACT', reason)
}

/** Prices each operation, and points `matches` at RE2. Gives the expression's patterns. */
function prepare(root: ASTNode, beforeCall: boolean): Map<string, Pattern> {
  const found = new Map<string, Pattern>()
  const { nestedLoops } = CONTRACT_LIMITS
  const visit = (node: ASTNode, loops: number): void => {
    const operation = node.op === 'call' || node.op === 'rcall' ? node.args[0] : node.op
    if (operation === 'installMeter' || operation === 'matchesRe2') refuse(`there is no function ${operation}`)
    if (loops > nestedLoops) refuse(`nests more than ${nestedLoops} loops`)
    if (beforeCall && node.op === 'id' && (node.args === 'output' || node.args === 'usage')) {
      refuse(`a pre-condition can read input, but not ${node.args}`)
    }
    if (node.op === 'rcall' && operation === 'matches') {
      const source = node.args[2][0]?.args
      if (node.args[2][0]?.op !== 'value' || typeof source !== 'string') refuse('matches takes a literal pattern')
      found.set(source, compilePattern(source, 're2'))
      node.args[0] = 'matchesRe2'
    }
    const loop = node.op === 'rcall' && LOOPS.has(operation)
    operandsOf(node).forEach((operand, position) => {
      if (node.op !== '.' && node.op !== '[]') charges.set(operand, chargeFor(operation))
      visit(operand, loop && position > 0 ? loops + 1 : loops)
    })
  }
  visit(root, 0)
  return found
}

export function compileExpression(source: string, beforeCall: boolean): CompiledExpression {
  const invalid = (error: unknown): never =>
    refuse(`is not valid CEL: ${quote((error as { summary: string }).summary)}`)
  let program: ReturnType<Environment['parse']>
  try {
    program = environment.parse(source)
  } catch (error) {
    return invalid(error)
  }
  const own = prepare(program.ast, beforeCall)
  const { valid, type, error } = program.check()
  if (!valid) invalid(error)
  if (type !== 'bool' && type !== 'dyn') refuse(`must be true or false, but is of type ${type}`)

  const run = (variables: Variables): string | undefined => {
    patterns = own
    try {
      const value: unknown = program(variables)
      if (value === true) return undefined
      return value === false ? 'is false' : 'is neither true nor false'
    } catch (error) {
      if (error instanceof LdpError) throw error
      // The library's wording may quote the value, which must not reach a report.
      const { code, range } = error as { code?: string; range?: { start: number; end: number } }
      return `could not be evaluated: ${code ?? 'error'} at ${quote(source.slice(range?.start, range?.end))}`
    } finally {
      // `||` and `exists` can swallow the meter's refusal.
      spend(0)
    }
  }
  // An expression that runs away on its own literals does so on any data.
  run({ input: {}, output: {}, usage: {} })
  return Object.assign(run, { readsOutput: mentionsOutput(program.ast) })
}
