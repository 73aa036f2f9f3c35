// The registry's verdict on a credential or a receipt.
import type { VNode } from 'preact'
import type { Verification } from '../../protocol/routes/evidence.ts'
import { label } from '../format.ts'
import { CHECKS } from '../glossary.ts'
import { Icon } from './icon.tsx'
import { Notes, ResultNotice } from './states.tsx'

export function Verdict({ of: { valid, error, checks, notes } }: { of: Verification }): VNode {
  const isWhole = checks.every(({ result }) => result === 'passed')
  return (
    <>
      <ResultNotice
        passed={valid}
        title={valid ? `Valid${isWhole ? '' : ', but revocation was not checked'}` : 'Not valid'}
      >
        {error && (
          <>
            <code>{error.code}</code> {error.message}
          </>
        )}
      </ResultNotice>
      <ul class="checks">
        {checks.map(({ check, result }) => (
          <li key={check}>
            <Icon name={result} />
            <span>{CHECKS[check] ?? label(check)}</span>
            <small class={result}>{label(result)}</small>
          </li>
        ))}
      </ul>
      <Notes notes={notes} />
    </>
  )
}
