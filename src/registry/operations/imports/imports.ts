// The routes of imports.
import { fail, quote, within } from '../../../protocol/errors.ts'
import type { ImportView } from '../../../protocol/routes/imports.ts'
import { toTime } from '../../../protocol/values.ts'
import { requireActingFor } from '../../../state/admit.ts'
import { requireAttestation } from '../../../state/evidence-checks.ts'
import { requireIssuer } from '../../../state/parties/parties.ts'
import type { State } from '../../../state/state.ts'
import { oversees } from '../../access/access.ts'
import { DEFAULT_PAGE, readCursor } from '../../archive/paging.ts'
import type { Call, Handlers } from '../../call.ts'
import { prepareIssue } from '../attestations/issuing.ts'
import { findImports, type Import } from './finding.ts'
import { registerImport } from './registering.ts'
import { undo } from './undoing.ts'

/** The issuer whose imports are meant, or undefined for all. */
function issuerMeant({ registry, caller }: Call, named: string | undefined): string | undefined {
  if (oversees(caller)) return named && requireIssuer(registry.state, named).id
  requireActingFor(caller, named ?? caller.id)
  return caller.id
}

function describeImport(state: State, { id, issuer, skill, at, files, attestations, additions }: Import): ImportView {
  return {
    id,
    issuer,
    skill,
    at: toTime(at),
    files: [...files],
    attestations: attestations.length,
    revoked: attestations.filter((made) => requireAttestation(state, made).revoked !== undefined).length,
    delegates: [...additions].filter(([party, parts]) => party !== issuer && parts.has('party')).length,
  }
}

export const importHandlers = {
  registerImport,

  async attestBatch(call, { claims }) {
    const prepared: Awaited<ReturnType<typeof prepareIssue>>[] = []
    for (const claim of claims) prepared.push(await prepareIssue(call, claim))
    return call.write(
      (transaction) => ({
        attestations: prepared.map((issue, position) => {
          const { jws: _jws, ...entered } = within(`claims[${position}]`, () => issue(transaction), position)
          return entered
        }),
      }),
      { weight: claims.length },
    )
  },

  async listImports(call, { issuer, limit = DEFAULT_PAGE, cursor }) {
    const [from = Number.POSITIVE_INFINITY] = cursor === undefined ? [] : readCursor(cursor, 1)
    const { imports } = await findImports(call.registry, { issuer: issuerMeant(call, issuer) })
    const rest = imports.filter(({ log_index }) => log_index <= from)
    return {
      imports: rest.slice(0, limit).map((found) => describeImport(call.registry.state, found)),
      next_cursor: rest[limit]?.log_index.toString() ?? null,
    }
  },

  async undoImport(call, request) {
    const { id } = request
    const findings = await findImports(call.registry, { id, issuer: issuerMeant(call, request.issuer) })
    const [found, another] = findings.imports
    if (!found)
      fail('NOT_FOUND', `no import that you may undo has the id ${quote(id)}: \`vouchlog imports\` lists them`)
    if (another) {
      const issuers = quote(findings.imports.map(({ issuer }) => issuer))
      fail('CONFLICT', `the issuers ${issuers} each have an import ${quote(id)}: name one as issuer (--issuer)`)
    }
    const undone = await undo(call, findings, found, request)
    return undone.dry_run ? undone : call.write(() => undone)
  },
} satisfies Partial<Handlers>
