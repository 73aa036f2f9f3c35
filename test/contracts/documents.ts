import { checkAfter, readContract } from '../../src/contracts/index.ts'

export const NOW = Date.parse('2027-01-02T10:00:00Z')

export const trustDocument = (sections = {}) => ({
  parties: { delegator: 'a', delegatee: 'b' },
  task_specification: { input_schema: {}, output_schema: {} },
  trust_bounds: { max_ete: usd(500) },
  verification: {},
  failure_handling: {},
  meta: { created: '2027-01-01T00:00:00Z', expires: '2028-01-01T00:00:00Z' },
  ...sections,
})

export const usd = (value, period = 'per_month') => ({ value, currency: 'USD', period })
export const trust = (sections) => readContract(trustDocument(sections))
export const ldp = (fields) => readContract({ objective: 'Summarise', ...fields })
export const withSchemas = (output_schema, input_schema = {}) =>
  ldp({ task_specification: { input_schema, output_schema } })

export const finish = (contract, output, { usage, draw = 0, hooks } = {}) =>
  checkAfter(contract, { input: {}, output, usage: { finished_at: NOW, ...usage }, draw }, hooks)
export const statuses = ({ checks }) => Object.fromEntries(checks.map(({ place, status }) => [place, status]))
export const codes = (violations) => violations.map(({ code }) => code)

export function refusal(work) {
  try {
    work()
  } catch (error) {
    return `${error.code} ${error.message}`
  }
  return 'accepted'
}
