// Compiles a contract's CEL conditions, and refuses those whose work cannot be bounded.
import type { ASTNode, ParseResult } from '@marcbachmann/cel-js'
import { fail, quote } from '../../protocol/errors.ts'
import { CONTRACT_LIMITS } from '../document/limits.ts'
import { environment, isLoop, meter, type Predicate } from './cel-meter.ts'
import { compilePattern, type Pattern } from './pattern.ts'

export interface Variables {
  input: unknown
  output?: unknown
  usage?: unknown
}

export type CompiledExpression = Predicate & { readsOutput: boolean }

const parser = environment.clone({
  limits: { maxAstNodes: CONTRACT_LIMITS.expressionNodes, maxDepth: CONTRACT_LIMITS.expressionDepth },
})

const operandsOf = (node: ASTNode): ASTNode[] =>
  node.op === 'value' ? [] : [node.args].flat(2).filter((part): part is ASTNode => typeof part === 'object')

const mentionsOutput = (node: ASTNode): boolean =>
  node.op === 'id' ? node.args === 'output' : operandsOf(node).some(mentionsOutput)

function refuse(reason: string): never {
  return fail('INVALID_CONTRACT', reason)
}

/** Checks the rules that the library does not know, and compiles the expression's patterns. */
function prepare(root: ASTNode, beforeCall: boolean): Map<string, Pattern> {
  const found = new Map<string, Pattern>()
  const { nestedLoops } = CONTRACT_LIMITS
  const visit = (node: ASTNode, loops: number): void => {
    if (loops > nestedLoops) refuse(`nests more than ${nestedLoops} loops`)
    if (beforeCall && node.op === 'id' && (node.args === 'output' || node.args === 'usage')) {
      refuse(`a pre-condition can read input, but not ${node.args}`)
    }
    if (node.op === 'rcall' && node.args[0] === 'matches') {
      const source = node.args[2][0]?.args
      if (node.args[2][0]?.op !== 'value' || typeof source !== 'string') refuse('matches takes a literal pattern')
      found.set(source, compilePattern(source, 're2'))
    }
    for (const [position, operand] of operandsOf(node).entries()) {
      visit(operand, isLoop(node) && position > 0 ? loops + 1 : loops)
    }
  }
  visit(root, 0)
  return found
}

/** A metered copy takes up to 1.7 KB for each character. The registry only reads contracts, so it must keep none. */
function onFirstUse(source: string, patterns: Map<string, Pattern>): Predicate {
  let predicate: Predicate | undefined
  return (variables) => {
    predicate ??= meter(parser.parse(source).ast, patterns)
    return predicate(variables)
  }
}

export function compileExpression(source: string, beforeCall: boolean): CompiledExpression {
  const invalid = (error: unknown): never =>
    refuse(`is not valid CEL: ${quote((error as { summary: string }).summary)}`)
  let program: ParseResult
  try {
    program = parser.parse(source)
  } catch (error) {
    return invalid(error)
  }
  const patterns = prepare(program.ast, beforeCall)
  const { valid, type, error } = program.check()
  if (!valid) invalid(error)
  if (type !== 'bool' && type !== 'dyn') refuse(`must be true or false, but is of type ${type}`)

  // A dry run refuses an expression whose own literals exhaust the meter, whatever the data.
  meter(program.ast, patterns)({ input: {}, output: {}, usage: {} })
  return Object.assign(onFirstUse(source, patterns), { readsOutput: mentionsOutput(program.ast) })
}
