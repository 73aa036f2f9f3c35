// What can be known of a contract, or a chain of them, before any task runs.
import { LdpError } from '../../protocol/errors.ts'
import { compile } from '../checks/compile.ts'
import { coverageOf, excesses, unknownBounds } from '../document/bounds.ts'
import { type Contract, METHODS } from '../document/model.ts'
import type { Refusal } from '../document/paths.ts'
import { exposuresOf } from '../document/terms.ts'
import { expectedExposure } from '../rules/exposure.ts'
import { chainParties, requireChain, subDelegated } from './compose.ts'
import { type Answer, allOf, fits, YES } from './subschema.ts'

export interface Finding extends Answer {
  check: 'links' | 'output_fits_input' | 'least_privilege' | 'verification_sufficient'
  /** The position in the chain of the contract that it is about. */
  contract: number
}

export interface StaticOptions {
  /** The exposure that may go unreviewed in a period, in the contract's currency. */
  tolerance?: number
}

function outputFitsInput(outer: Contract, inner: Contract): Answer {
  const [source, target] = [compile(outer).output, compile(inner).input]
  if (!target) return YES
  if (source) return fits(source, target)
  return { answer: 'cannot_tell', place: 'task_specification', reason: 'the contract before has no output schema' }
}

function leastPrivilege(outer: Contract, inner: Contract): Answer[] {
  const wider = excesses(inner, outer).map(
    ({ place, reason, incomparable }): Answer => ({ answer: incomparable ? 'cannot_tell' : 'no', place, reason }),
  )
  const unknown = [...new Set([outer, inner].flatMap(unknownBounds))].map(
    (place): Answer => ({ answer: 'cannot_tell', place, reason: 'is not a bound that Vouchlog knows' }),
  )
  return wider.length + unknown.length > 0 ? [...wider, ...unknown] : [YES]
}

/** A format check says nothing of whether an answer is right, so only the other methods cover exposure. */
function verificationSufficient(contract: Contract, { tolerance }: StaticOptions): Answer {
  const exposures = exposuresOf(contract)
  if (exposures.length === 0) {
    return { answer: 'cannot_tell', place: 'trust_bounds.max_ete', reason: 'the contract states no exposure' }
  }
  const { value, currency, period } = exposures.reduce((most, one) => (one.value > most.value ? one : most))
  const reviews = METHODS.filter((method) => method !== 'format_check')
  const coverage = Math.max(...reviews.map((method) => coverageOf(contract, method) ?? 0))
  const unreviewed = expectedExposure(value, coverage)
  if (unreviewed <= (tolerance ?? 0)) return YES
  const place = 'verification.verification_methods'
  const reason = `${unreviewed} of ${value} ${currency} ${period} goes unreviewed`
  if (tolerance !== undefined) return { answer: 'no', place, reason: `${reason}, beyond the tolerance of ${tolerance}` }
  if (coverage === 0 && compile(contract).after.length === 0) {
    return { answer: 'no', place, reason: `${reason}, and no condition examines the result` }
  }
  return { answer: 'cannot_tell', place, reason: `${reason}; give a tolerance to decide whether that is too much` }
}

/** The overall answer is yes only if every finding is. */
export function checkChain(
  contracts: readonly Contract[],
  options: StaticOptions = {},
): { answer: Answer['answer']; findings: Finding[] } {
  requireChain(contracts)
  const findings: Finding[] = []
  let parties = contracts[0].parties
  contracts.forEach((inner, index) => {
    const note = (check: Finding['check'], ...answers: Answer[]): void => {
      findings.push(...answers.map((answer) => ({ check, contract: index, ...answer })))
    }
    const outer = contracts[index - 1]
    if (outer) {
      let parent = outer
      try {
        parties = chainParties({ parties }, inner)
        parent = subDelegated(outer, inner)
        note('links', YES)
      } catch (error) {
        if (!(error instanceof LdpError)) throw error
        note('links', { answer: 'no', ...(error.cause as Refusal) })
        parties = inner.parties
      }
      note('output_fits_input', outputFitsInput(outer, inner))
      note('least_privilege', ...leastPrivilege(parent, inner))
    }
    note('verification_sufficient', verificationSufficient(inner, options))
  })
  return { answer: allOf(findings).answer, findings }
}
