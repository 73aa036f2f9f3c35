// The latest checkpoint, and who has cosigned how much of it.
import type { VNode } from 'preact'
import { toBase64 } from '#platform'
import { count } from '../format.ts'
import { useLoad } from '../load.ts'
import { Code } from '../parts/code.tsx'
import { Card, Facts } from '../parts/layout.tsx'
import { Pill } from '../parts/pills.tsx'
import { Loaded } from '../parts/states.tsx'
import { Witnesses } from '../parts/witnesses.tsx'

function Cosigners({ note, logKey }: { note: string; logKey: string }): VNode {
  const load = useLoad(async () => (await import('../checks.ts')).checkCosignatures(note, logKey), [note])
  return (
    <Loaded load={load}>
      {(witnessing) =>
        witnessing ? (
          <div>
            <Witnesses of={witnessing} />
            <Code
              summary="Their keys, as the registry gives them"
              name="the witnesses' keys"
              text={witnessing.witnesses.map(({ key }) => key).join('\n')}
            />
          </div>
        ) : (
          'None has cosigned this log'
        )
      }
    </Loaded>
  )
}

export function Checkpoint(): VNode {
  const load = useLoad(async () => (await import('../checks.ts')).checkCheckpoint(), [])
  return (
    <Card title="Checkpoint" actions={load.data && <Pill tone="good">Signature checked in this browser</Pill>}>
      <Loaded load={load}>
        {({ note, key, keyBefore, origin, size, root }) => (
          <>
            <Facts
              of={{
                Entries: count(size),
                Origin: origin,
                Root: <code>{toBase64(root)}</code>,
                Key: <code>{key}</code>,
                'Key before': keyBefore && <code>{keyBefore}</code>,
                Witnesses: <Cosigners note={note} logKey={key} />,
              }}
            />
            <Code summary="The signed note" name="the checkpoint" text={note} />
          </>
        )}
      </Loaded>
    </Card>
  )
}
