import { sha256, toBase64url } from '#platform'
import { openResults } from '../../credentials/task-results.ts'
import { parseJson } from '../../protocol/parse.ts'
import type { EntryOf } from '../../protocol/stored/entries.ts'
import { BadEntry, inconsistent } from '../fault.ts'

/** An attestation's annex holds the results that its issuer signed, and they add up to its score. */
export function checkTaskResults({ claim }: EntryOf<'attestation'>, annex: string): void {
  openResults((parseJson(annex, 'its annex') as { task_results?: unknown }).task_results, claim)
}

/** Checks each annex against its logged hash. One that is missing must be erased by a later entry. */
export class AnnexWatch {
  readonly #missing = new Set<number>()

  /** Called in log order. */
  see(index: number, entry: { annex?: string; erased_index?: number }, annex: string | undefined): void {
    if (entry.erased_index !== undefined) this.#missing.delete(entry.erased_index)
    if (annex !== undefined) {
      if (toBase64url(sha256(annex)) !== entry.annex) inconsistent('its annex is not the text that was logged')
    } else if (entry.annex !== undefined) this.#missing.add(index)
  }

  get unsettled(): BadEntry | undefined {
    const [first] = this.#missing
    return first === undefined ? undefined : new BadEntry(first, 'its annex is missing, and no entry erases it')
  }
}
