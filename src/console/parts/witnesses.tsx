// What a quorum check found, in the command's words and with the console's dates.
import type { VNode } from 'preact'
import { describeWitness, describeWitnessing, type Witnessing } from '../../protocol/witnessing.ts'
import { dateTime } from '../format.ts'

export const quorumInWords = (found: Witnessing): string =>
  describeWitnessing({ ...found, witnessed_at: found.witnessed_at && dateTime(found.witnessed_at) })

export const Witnesses = ({ of }: { of: Witnessing }): VNode[] =>
  of.witnesses.map((one) => (
    <div key={one.key}>{describeWitness({ ...one, cosigned_at: one.cosigned_at && dateTime(one.cosigned_at) })}</div>
  ))
