// Whether a followed issuer's credential can be logged here. Only this registry's admins decide that.
import type { FollowProblem } from '../../../protocol/routes/following.ts'
import type { Claim } from '../../../protocol/stored/claims.ts'
import { isAhead, isHostedIssuer } from '../../../state/parties/aliases.ts'
import { hasSkill, isAccredited, isListed, requireIssuer, sharesOwner } from '../../../state/parties/parties.ts'
import type { Delegate } from '../../../state/rows.ts'
import type { State } from '../../../state/state.ts'
import { mayReportOn } from '../../access/access.ts'

/** One issuer of one source. */
export interface Following {
  url: string
  log_key: string
  origin: string
  /** The issuer's id there. */
  name: string
  /** Its id here. */
  issuer: string
  aliases: Map<string, string>
}

/** What a credential needs of this registry. `delegate_id` is as it was signed. */
export interface Placement
  extends Pick<Claim, 'delegate_id' | 'skill' | 'claim_type' | 'model_version' | 'weights_fingerprint'> {
  /** At the source. */
  self_claimed?: true
  at: number
}

type Reason = FollowProblem['reason']

export type Obstacle = Extract<
  Reason,
  | 'issuer_inactive'
  | 'not_accredited'
  | 'unknown_delegate'
  | 'unknown_skill'
  | 'trust_domain'
  | 'self_claimed'
  | 'clock'
>

export const delegateHere = ({ aliases }: Following, { delegate_id }: Pick<Claim, 'delegate_id'>): string =>
  aliases.get(delegate_id) ?? delegate_id

/** Why nothing at all can be mirrored for the issuer. */
export function issuerObstacle(state: State, { issuer }: Following): 'unknown_issuer' | 'hosted_issuer' | undefined {
  if (state.parties.get(issuer)?.role !== 'issuer') return 'unknown_issuer'
  return isHostedIssuer(state, issuer) ? 'hosted_issuer' : undefined
}

export function obstacleTo(state: State, following: Following, needs: Placement, now: number): Obstacle | undefined {
  const issuer = requireIssuer(state, following.issuer)
  if (issuer.status !== 'active') return 'issuer_inactive'
  if (!isAccredited(issuer, needs.claim_type, needs.skill)) return 'not_accredited'
  const delegate = state.parties.get(delegateHere(following, needs)) as Delegate | undefined
  if (delegate?.role !== 'delegate' || !isListed(delegate)) return 'unknown_delegate'
  if (!hasSkill(delegate, needs.skill)) return 'unknown_skill'
  // An admin writes the entry, but the issuer may reach no further than it could with its own key.
  if (!mayReportOn(state, issuer, delegate, now)) return 'trust_domain'
  // Otherwise an owner's word on its own delegate would become independent by crossing over.
  if (needs.self_claimed && !sharesOwner(state, issuer, delegate)) return 'self_claimed'
  return isAhead(needs.at, now) ? 'clock' : undefined
}
