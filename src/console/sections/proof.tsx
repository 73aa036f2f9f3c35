// An entry's inclusion proof, checked here in the browser.
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { toBase64 } from '#platform'
import { verifyHistory } from '../../client/history.ts'
import { parseProof } from '../../log/tlog-proof.ts'
import type { EntryView } from '../../protocol/routes/log.ts'
import { api } from '../api.ts'
import { count } from '../format.ts'
import { useAction } from '../load.ts'
import { Code } from '../parts/code.tsx'
import { Field, onSubmit } from '../parts/fields.tsx'
import { Card, Facts } from '../parts/layout.tsx'
import { ResultNotice } from '../parts/verdict.tsx'

export function Proof({ entry }: { entry: EntryView }): VNode {
  const [ownKey, setOwnKey] = useState('')
  const { data, error, busy, start } = useAction(async (given: string) => {
    const [text, key] = await Promise.all([api.getProof({ index: entry.log_index }), given || api.logKey()])
    const { hashes, checkpoint } = parseProof(text)
    const page = { entries: [{ ...entry, proof: hashes.map(toBase64) }], checkpoint, next_cursor: null }
    return { ...verifyHistory(page, key.trim()), text, key, hashes: hashes.length }
  })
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
          onInput={setOwnKey}
        />
        <div>
          <button type="submit" class="primary" aria-busy={busy}>
            Check the proof
          </button>
        </div>
      </form>
      {error && (
        <ResultNotice passed={false} title="Not proved">
          {error.message}
        </ResultNotice>
      )}
      {data && (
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
