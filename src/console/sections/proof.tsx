// An entry's inclusion proof, checked here in the browser.
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { toBase64 } from '#platform'
import type { EntryView } from '../../protocol/routes/log.ts'
import { plural } from '../../protocol/text/words.ts'
import type { Proved, Trusted } from '../checks.ts'
import { count } from '../format.ts'
import { useAction } from '../load.ts'
import { Code } from '../parts/code.tsx'
import { Field, type FieldSpec, onSubmit } from '../parts/fields.tsx'
import { Card, Disclosure, Facts } from '../parts/layout.tsx'
import { ErrorNotice, ResultNotice } from '../parts/states.tsx'
import { quorumInWords, Witnesses } from '../parts/witnesses.tsx'

const FIELDS: Record<keyof Trusted, Omit<FieldSpec, 'name'>> = {
  log_key: {
    title: "The log's key",
    hint: 'Paste one that you already trust, even an earlier one. Left blank, the registry is asked for it.',
  },
  witnesses: { title: "Witnesses' keys", hint: 'One on each line. Get each from the witness itself.', rows: 4 },
  quorum: { title: 'How many are enough', input: { placeholder: 'all' } },
}

function Finding({ index, of }: { index: number; of: Proved }): VNode {
  const { size, root, key, hashes, successions, witnessing, text } = of
  const isWitnessed = !witnessing || index < witnessing.witnessed_size
  return (
    <>
      <ResultNotice passed={isWitnessed} title={isWitnessed ? 'Proved in this browser' : 'Signed, but not witnessed'}>
        This is entry {index} of a signed log of {count(size)} entries
        {witnessing && `, and ${quorumInWords(witnessing)}`}.
      </ResultNotice>
      {successions.some(({ leaked }) => leaked) && (
        <p class="notice warn">
          The key that you pasted was retired after a leak, and its thief could sign a succession too. Get the current
          key from the registry's operator.
        </p>
      )}
      <Facts
        of={{
          'Hashes in the proof': hashes,
          Root: <code>{toBase64(root)}</code>,
          Key: <code>{key}</code>,
          'From your key': successions.length > 0 && `Through ${plural(successions.length, 'signed succession')}`,
          Witnesses: witnessing && <Witnesses of={witnessing} />,
        }}
      />
      <Code summary="The proof, as a .tlog-proof file" name="the proof" text={text} />
    </>
  )
}

export function Proof({ entry }: { entry: EntryView }): VNode {
  const [trusted, setTrusted] = useState<Trusted>({ log_key: '', witnesses: '', quorum: '' })
  const { data, error, busy, start, clear } = useAction(async (given: Trusted) =>
    (await import('../checks.ts')).checkProof(entry, given),
  )
  function field(name: keyof Trusted): VNode {
    function edit(value: string): void {
      setTrusted((before) => ({ ...before, [name]: value }))
      clear()
    }
    return <Field name={name} {...FIELDS[name]} value={trusted[name]} onInput={edit} />
  }
  return (
    <Card
      title="Proof"
      about="Your browser hashes this entry, follows its proof to the root, and checks the signature on that."
    >
      <form class="stack" onSubmit={onSubmit(() => start(trusted))}>
        {field('log_key')}
        <Disclosure title="Require witnesses">
          <div class="stack">
            {field('witnesses')}
            {field('quorum')}
          </div>
        </Disclosure>
        <div>
          <button type="submit" class="primary" aria-busy={busy}>
            Check the proof
          </button>
        </div>
      </form>
      {error && <ErrorNotice error={error} />}
      {data &&
        ('fault' in data ? (
          <ResultNotice passed={false} title="Not proved">
            {data.fault}
          </ResultNotice>
        ) : (
          <Finding index={entry.log_index} of={data} />
        ))}
    </Card>
  )
}
