// An entry's inclusion proof, checked here in the browser.
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { toBase64 } from '#platform'
import { verifyHistory } from '../../client/history.ts'
import type { Checkpoint } from '../../log/checkpoint.ts'
import { parseProof } from '../../log/tlog-proof.ts'
import type { EntryView } from '../../protocol/routes/log.ts'
import { api } from '../api.ts'
import { hasCode } from '../errors.ts'
import { count } from '../format.ts'
import { useAction } from '../load.ts'
import { Code } from '../parts/code.tsx'
import { Field, onSubmit } from '../parts/fields.tsx'
import { Card, Facts } from '../parts/layout.tsx'
import { ErrorNotice } from '../parts/states.tsx'
import { ResultNotice } from '../parts/verdict.tsx'

type Finding = { fault: string } | (Checkpoint & { text: string; key: string; hashes: number })

/** A fault is a proof that fails. Whatever keeps the check from being made is thrown, since it shows nothing of the log. */
async function check(entry: EntryView, ownKey: string): Promise<Finding> {
  const [text, key] = await Promise.all([api.getProof({ index: entry.log_index }), ownKey || api.logKey()])
  try {
    const { hashes, checkpoint } = parseProof(text)
    const page = { entries: [{ ...entry, proof: hashes.map(toBase64) }], checkpoint, next_cursor: null }
    return { ...verifyHistory(page, key.trim()), text, key, hashes: hashes.length }
  } catch (error) {
    if (ownKey && hasCode(error, 'INVALID_KEY')) throw error
    return { fault: (error as Error).message }
  }
}

export function Proof({ entry }: { entry: EntryView }): VNode {
  const [ownKey, setOwnKey] = useState('')
  const { data, error, busy, start, clear } = useAction((given: string) => check(entry, given))
  function changeKey(key: string): void {
    setOwnKey(key)
    clear()
  }
  return (
    <Card
      title="Proof"
      about="Your browser hashes this entry, follows its proof to the root, and checks the signature on that."
    >
      <form class="stack" onSubmit={onSubmit(() => start(ownKey.trim()))}>
        <Field
          name="log_key"
          title="The log's key"
          hint="Paste a copy that you already trust. Left blank, the registry is asked for it."
          value={ownKey}
          onInput={changeKey}
        />
        <div>
          <button type="submit" class="primary" aria-busy={busy}>
            Check the proof
          </button>
        </div>
      </form>
      {error && <ErrorNotice error={error} />}
      {data && 'fault' in data && (
        <ResultNotice passed={false} title="Not proved">
          {data.fault}
        </ResultNotice>
      )}
      {data && 'root' in data && (
        <>
          <ResultNotice passed title="Proved in this browser">
            This is entry {entry.log_index} of a signed log of {count(data.size)} entries.
          </ResultNotice>
          <Facts
            of={{
              'Hashes in the proof': data.hashes,
              Root: <code>{toBase64(data.root)}</code>,
              Key: <code>{data.key}</code>,
            }}
          />
          <Code summary="The proof, as a .tlog-proof file" name="the proof" text={data.text} />
        </>
      )}
    </Card>
  )
}
