import { utf8 } from '#platform'
import { fail, LdpError, quote } from '../../protocol/errors.ts'
import { parse, parseJson } from '../../protocol/parse.ts'
import { compile } from '../checks/compile.ts'
import { CONTRACT_LIMITS } from './limits.ts'
import { Contract, TrustBudget } from './model.ts'
import { refuse, valueAt } from './paths.ts'
import { termsOf } from './terms.ts'

const TRUST_SECTIONS = ['parties', 'task_specification', 'trust_bounds', 'verification', 'failure_handling', 'meta']
const TRUST_REQUIRED = [...TRUST_SECTIONS, 'trust_bounds.max_ete', 'meta.created', 'meta.expires']

/** JSON would write NaN as null, and the bound that held it would vanish. */
function finite(name: string, value: unknown): unknown {
  if (typeof value === 'number' && !Number.isFinite(value)) refuse(quote(name), `must be a finite number, not ${value}`)
  return value
}

/** A copy of bounded size and depth, without the members that are null. */
function plainCopy(document: unknown, what: string): unknown {
  try {
    const text = JSON.stringify(document, finite) ?? 'null'
    const { bytes } = CONTRACT_LIMITS
    if (utf8(text).length > bytes) refuse(what, `is too large: the limit is ${bytes} bytes`)
    return parseJson(text, what)
  } catch (error) {
    if (error instanceof LdpError) return fail('INVALID_CONTRACT', error.message)
    return refuse(what, 'is not plain JSON: it is circular, nested too deep or holds a BigInt')
  }
}

/** With an `objective`, a document is an LDP contract and may add any trust section. Without, it needs them all. */
function requireOneKind(contract: Contract): void {
  if (contract.objective !== undefined) return
  const missing = TRUST_REQUIRED.find((path) => valueAt(contract, path) === undefined)
  if (!missing) return
  if (TRUST_SECTIONS.some((section) => section in contract)) {
    fail('INVALID_CONTRACT', `${missing} is required in a trust contract; for an LDP contract, give objective`)
  }
  fail('INVALID_CONTRACT', `an LDP contract needs objective, and a trust contract ${TRUST_SECTIONS.join(', ')}`)
}

/** Reads a contract of either kind, and compiles its checks. A refusal names the field at fault. */
export function readContract(document: unknown): Contract {
  const contract = parse(Contract, plainCopy(document, 'the contract'), 'the contract', 'INVALID_CONTRACT')
  requireOneKind(contract)
  compile(contract)
  return contract
}

export function readTrustBudget(document: unknown): TrustBudget {
  const budget = parse(TrustBudget, plainCopy(document, 'the trust budget'), 'the trust budget', 'INVALID_CONTRACT')
  // Refuses a mix of currencies.
  termsOf(budget)
  return budget
}
