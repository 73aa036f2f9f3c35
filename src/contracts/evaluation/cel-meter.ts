// Bounds the work of a CEL expression. The library limits only its size, so it runs a copy in which every node is
// wrapped in a macro that charges the meter: `a + b` becomes `step(step(a, 1) + step(b, 2), 0)`.

import { type ASTNode, Environment } from '@marcbachmann/cel-js'
import { LdpError, quote } from '../../protocol/errors.ts'
import { isObject } from '../../protocol/is-object.ts'
import type { Pattern } from './pattern.ts'
import { spend, textSteps } from './work-meter.ts'

const LOOPS = new Set(['all', 'exists', 'exists_one', 'map', 'filter'])
const READS_DEEPLY = new Set(['==', '!=', 'in', '+', 'join'])
const ERROR_STEPS = 200
const TIME_ZONE_STEPS = 1000

type Charge = (value: unknown) => void

interface Step {
  node: ASTNode
  cost: number
  /** What the operation that takes this node's value will cost. It is charged before that operation runs. */
  charge?: Charge
  /** The node's wrapper in the copy. */
  wrapper?: ASTNode
}

const operationOf = (node: ASTNode): string => (node.op === 'call' || node.op === 'rcall' ? node.args[0] : node.op)

export const isLoop = (node: ASTNode): boolean => node.op === 'rcall' && LOOPS.has(node.args[0])

function chargeShallow(value: unknown): void {
  if (typeof value === 'string' || value instanceof Uint8Array) spend(textSteps(value.length))
  else if (isObject(value)) spend(Object.keys(value).length)
}

function chargeDeep(value: unknown): void {
  spend(0.25)
  chargeShallow(value)
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return
  for (const member of Object.values(value)) chargeDeep(member)
}

/** A quantifier makes an error of a condition that is neither true nor false, and carries on. */
function chargeCondition(value: unknown): void {
  if (typeof value !== 'boolean') spend(ERROR_STEPS)
  chargeShallow(value)
}

function chargeFor(operation: string): Charge | undefined {
  if (operation === '.' || operation === '[]') return undefined
  // The library reads a duration with a pattern that takes cubic time, and a time zone through Intl.
  if (operation === 'duration') return (value) => spend(typeof value === 'string' ? textSteps(value.length ** 3) : 0)
  if (operation.startsWith('get')) return (value) => spend(typeof value === 'string' ? TIME_ZONE_STEPS : 0)
  return READS_DEEPLY.has(operation) ? chargeDeep : chargeShallow
}

/** The source of the metered copy of `node`. Each wrapper names its index in `steps`. */
function instrument(node: ASTNode, steps: Step[], charge?: Charge, cost = 1): string {
  const step: Step = { node, cost, charge }
  const index = steps.push(step) - 1
  const inner = (operand: ASTNode): string => instrument(operand, steps, chargeFor(operationOf(node)))
  const list = (operands: ASTNode[]): string => operands.map(inner).join()

  // A macro's variable, and the path in `has`, are not evaluated and must stay as written.
  function print(part: ASTNode, path = false): string {
    switch (part.op) {
      case 'value':
      case 'id':
        return part.input.slice(part.start, part.end)
      case '.':
        if (path) step.cost++
        return `${path ? print(part.args[0], true) : inner(part.args[0])}.${part.args[1]}`
      case '[]':
        return `${inner(part.args[0])}[${inner(part.args[1])}]`
      case 'list':
        return `[${list(part.args)}]`
      case 'map':
        return `{${part.args.map(([key, value]) => `${inner(key)}:${inner(value)}`)}}`
      case '?:':
        return `${inner(part.args[0])}?${inner(part.args[1])}:${inner(part.args[2])}`
      case '!_':
      case '-_':
        // A run of signs shares a wrapper, since a thousand nested ones would overflow the parser's stack.
        if (!part.args.op.endsWith('_')) return part.op[0] + inner(part.args)
        step.cost++
        return part.op[0] + print(part.args)
      case 'call':
        return `${part.args[0]}(${part.args[0] === 'has' ? print(part.args[1][0] as ASTNode, true) : list(part.args[1])})`
      case 'rcall': {
        const [name, receiver, operands] = part.args
        const call = `${inner(receiver)}.${name === 'matches' ? 'matchesRe2' : name}`
        if (!isLoop(part) && name !== 'bind') return `${call}(${list(operands)})`
        const [variable, body, ...rest] = operands as [ASTNode, ASTNode, ...ASTNode[]]
        // On each turn the library adds an item to the result, after testing a condition unless this is a plain `map`.
        const turn = name === 'bind' ? 0 : name === 'map' && rest.length === 0 ? 1 : 2
        const charge = name === 'all' || name === 'exists' ? chargeCondition : chargeShallow
        return `${call}(${[print(variable), instrument(body, steps, charge, 1 + turn), ...rest.map(inner)]})`
      }
      default:
        return `${inner(part.args[0])} ${part.op} ${inner(part.args[1] as ASTNode)}`
    }
  }
  return `step(${print(node)},${index})`
}

/** The expression that is being parsed or run. Macros and functions are registered once, and find it here. */
let current = { steps: [] as Step[], patterns: new Map<string, Pattern>() }

function stepMacro({ ast, args: [operand, index] }: { ast: ASTNode; args: [ASTNode, ASTNode] }): object {
  const step = current.steps[Number(index.args)] as Step
  step.wrapper = ast
  return {
    async: false,
    typeCheck: (checker: { check(node: ASTNode, context: unknown): unknown }, _: unknown, context: unknown) =>
      checker.check(operand, context),
    evaluate(evaluator: { run(node: ASTNode, context: unknown): unknown }, _: unknown, context: unknown): unknown {
      spend(step.cost)
      try {
        const value = evaluator.run(operand, context)
        step.charge?.(value)
        return value
      } catch (error) {
        spend(ERROR_STEPS)
        throw error
      }
    },
  }
}

export const environment = new Environment({ homogeneousAggregateLiterals: false })
  .registerVariable('input', 'dyn')
  .registerVariable('output', 'dyn')
  .registerVariable('usage', 'dyn')

// The original has passed the limits on size. Its copy is deeper.
const metering = environment
  .clone({ limits: { maxDepth: Number.POSITIVE_INFINITY } })
  .registerFunction('step(ast, ast): dyn', stepMacro)
  .registerFunction('string.matchesRe2(string): bool', (text: string, source: string) =>
    current.patterns.get(source)?.test(text),
  )

/** Why a condition does not hold; undefined if it does. */
export type Predicate = (variables: object) => string | undefined

/** `root` has been type-checked. `patterns` holds an RE2 program for the argument of each `matches`. */
export function meter(root: ASTNode, patterns: Map<string, Pattern>): Predicate {
  const steps: Step[] = []
  current = { steps, patterns }
  const program = metering.parse(instrument(root, steps))
  return (variables) => {
    current = { steps, patterns }
    try {
      const value: unknown = program(variables)
      if (value === true) return undefined
      return value === false ? 'is false' : 'is neither true nor false'
    } catch (error) {
      if (error instanceof LdpError) throw error
      // The library's wording may quote the value, which must not reach a report, so only the place is given.
      const { code = 'error', node: at } = error as { code?: string; node?: ASTNode }
      // Steps are listed outside in, so the last wrapper around the error is the innermost.
      const step = at && steps.findLast(({ wrapper }) => wrapper && wrapper.start <= at.start && at.end <= wrapper.end)
      const text = at?.op === '.' ? at.args[1] : root.input.slice(step?.node.pos, step?.node.end)
      return `could not be evaluated: ${code} at ${quote(text)}`
    } finally {
      // `||` and `exists` can swallow the meter's refusal.
      spend(0)
    }
  }
}
