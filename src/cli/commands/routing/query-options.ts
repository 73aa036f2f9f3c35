// The options that `rank`, `plan` and `decide` share.
import type { Command } from 'commander'
import { asNumber, collect } from '../../command.ts'

export function withFilters(command: Command): Command {
  return command
    .option(
      '--min-tier, --min-claim-type <tier>',
      'needs evidence that is runtime_observed, issuer_attested or externally_benchmarked, or higher',
    )
    .option('--min-trust <score>', 'needs at least this trust, from 0 to 1', asNumber)
    .option('--max-cost-usd <usd>', 'needs a measured cost per call of at most this', asNumber)
    .option('--max-latency-ms <ms>', 'needs a measured latency of at most this', asNumber)
    .option('--trust-domain <name>', 'for an admin or auditor: only delegates that are open to this trust domain')
    .option('--issuer <id>', 'only delegates that this issuer has attested')
    .option('--benchmark <name>', 'only delegates that are attested on this benchmark')
    .option('--delegate, --delegates <id>', 'only these delegates; repeatable', collect)
}

export function withPlanOptions(command: Command): Command {
  return command
    .option(
      '--miss-rate <share>',
      'in a cascade: the share of wrong outputs that your check passes (default: 0.2)',
      asNumber,
    )
    .option('--budget-usd <usd>', 'in a cascade: solve the most within this mean cost for a task', asNumber)
}
