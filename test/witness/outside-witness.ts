// Cosignatures made from the specification with node:crypto. None of our code runs here.
import { createHash, generateKeyPairSync, sign } from 'node:crypto'

export function outsideWitness(name = 'outside.example/w', pair = generateKeyPairSync('ed25519')) {
  const typed = Buffer.concat([Buffer.of(4), Buffer.from(pair.publicKey.export({ format: 'jwk' }).x, 'base64url')])
  const id = createHash('sha256').update(`${name}\n`).update(typed).digest().subarray(0, 4)
  const key = `${name}+${id.toString('hex')}+${typed.toString('base64')}`
  const line = (note, now = Date.now()) => {
    const seconds = BigInt(Math.floor(now / 1000))
    const time = Buffer.alloc(8)
    time.writeBigUInt64BE(seconds)
    const message = `cosignature/v1\ntime ${seconds}\n${note.slice(0, note.indexOf('\n\n') + 1)}`
    return `— ${name} ${Buffer.concat([id, time, sign(null, Buffer.from(message), pair.privateKey)]).toString('base64')}\n`
  }
  /** The input of `addCosignature`. */
  const cosigned = (note, now) => ({ checkpoint: note + line(note, now), witness_key: key })
  return { name, key, pair, line, cosigned }
}
