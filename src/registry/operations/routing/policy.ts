// The parameters of the ranking rule.
import { fail } from '../../../protocol/errors.ts'
import { parse } from '../../../protocol/parse.ts'
import { Policy } from '../../../protocol/stored/policy.ts'
import type { Handlers } from '../../call.ts'
import { inSlices } from '../../scheduling/slices.ts'

export const policyHandlers = {
  getPolicy: ({ registry: { state } }) => ({
    policy: state.settings.policy as Policy,
    log_index: state.settings.policy_index,
  }),

  setPolicy(call, changes) {
    if (Object.keys(changes).length === 0)
      fail('INVALID_REQUEST', 'nothing to change: name at least one parameter of the policy')
    if (changes.rule === 1)
      fail(
        'INVALID_REQUEST',
        'rule: rule 1 only answers for the past, and a registry cannot go back to it: leave rule out',
      )
    if ('optimism' in changes)
      fail(
        'INVALID_REQUEST',
        'optimism: only rule 1 had it. Leave it out; exploration_budget sets how boldly decisions try others',
      )
    const { registry } = call
    const before = registry.state.settings.policy
    const prepared = Policy.safeParse({ ...before, ...changes }).data
    // Every score may change, so the admin waits for the new rankings and routers do not.
    const prepare =
      prepared && ((): Promise<void> => inSlices(registry.live.ranker.prepareAhead(registry.time, prepared)))
    return call.write(
      (transaction) => {
        const latest = transaction.state.settings.policy
        // The ranker knows the prepared policy by its identity.
        const policy = (latest === before && prepared) || parse(Policy, { ...latest, ...changes }, 'the policy')
        return { policy, log_index: transaction.append({ kind: 'policy', policy }) }
      },
      { prepare },
    )
  },
} satisfies Partial<Handlers>
