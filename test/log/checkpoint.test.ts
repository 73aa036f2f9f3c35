import { describe, expect, it } from 'vitest'
import { openCheckpoint, signCheckpoint } from '../../src/log/checkpoint.ts'
import { openNote, parseVerifierKey, signNote, verifierKey } from '../../src/log/note.ts'
import { formatProof, parseProof, verifyProof } from '../../src/log/tlog-proof.ts'
import { damaged, fuzz, refusal, signer, stranger } from '../credentials/support.ts'
import { itWithGo, verifyWithGo, verifyWithSigstore } from '../support/outside-verifiers.ts'
import { describeShared, sharedJson } from '../support/shared.ts'
import { entryAt, memoryLog } from './support.ts'

const origin = 'registry.example/log'
const vkey = verifierKey(origin, signer.publicKey)
const { prover } = memoryLog(66_000)

const checkpointAt = async (size) => signCheckpoint({ origin, size, root: await prover.root(size) }, signer)
const proofOf = async (index, size, extra) =>
  formatProof({ index, hashes: await prover.inclusion(index, size), checkpoint: await checkpointAt(size), extra })

const checkpoint = { origin, size: 300, root: Uint8Array.from(await prover.root(300)) }
const note = await checkpointAt(300)
const [text, signatureLine] = [note.slice(0, note.indexOf('\n\n') + 1), note.split('\n\n')[1]]
const proof = await proofOf(7, 300, Uint8Array.of(1, 2))
const resigned = (changed) => signNote(changed, origin, signer)
const otherLine = (changed, name, by) => signNote(changed, name, by).split('\n\n')[1]

const SAVED_AS = [
  ['CRLF', (file) => file.replaceAll('\n', '\r\n')],
  ['a byte order mark', (file) => `\ufeff${file}`],
  ['no final newline', (file) => file.trimEnd()],
  ['an extra blank line', (file) => `${file}\n`],
]

describe('verifier keys', () => {
  it.each(['', 'two words', 'a+b', 'line\n'])('cannot be named %j', (name) => {
    expect(() => verifierKey(name, signer.publicKey)).toThrow(refusal('INVALID_KEY', /name/))
  })

  it('are refused when changed', () => {
    expect(() => parseVerifierKey(`x${vkey}`)).toThrow(refusal('INVALID_KEY', /id does not fit/))
    expect(() => parseVerifierKey(`PRIVATE+KEY+${vkey}`)).toThrow(refusal('INVALID_KEY', /must be written/))
    fuzz(damaged(vkey), parseVerifierKey, (key) => expect(verifierKey(key.name, key.publicKey)).toBe(vkey))
  })
})

describe('openCheckpoint', () => {
  it('passes over cosignatures and extension lines', () => {
    const witnesses = otherLine(text, 'witness.example', stranger).repeat(16) + otherLine(text, origin, stranger)
    expect(openCheckpoint(`${text}\n${witnesses}${signatureLine}`, vkey)).toEqual(checkpoint)
    expect(openCheckpoint(resigned(`${text}extension\n`), vkey)).toEqual(checkpoint)
  })

  it.each([
    ['nothing', '', /empty/],
    ['no signature', `${text}\n`, /no signatures/],
    ['a changed size', note.replace('\n300\n', '\n301\n'), /bad signature/],
    ['a bad signature beside a good one', note + otherLine('other\n', origin, signer), /bad signature/],
    ['another key', signCheckpoint(checkpoint, stranger), /not signed by the key/],
    ['another origin', resigned(text.replace(origin, 'other.example')), /origin is "other.example"/],
    ['a hyphen for the dash', note.replace('—', '-'), /signature line/],
    ['a flood of signatures', note + signatureLine.repeat(100), /more than 100/],
    ['a megabyte', 'x'.repeat(1 << 20), /limit/],
    ['a control character', resigned(`${text}\x1b\n`), /control character/],
    ['a leading zero', resigned(text.replace('\n300', '\n0300')), /size must/],
    ['an unsafe size', resigned(text.replace('\n300', '\n9007199254740993')), /size must/],
    ['a short root', resigned(`${origin}\n300\nAAAA\n`), /root must be 32 bytes/],
    ['no root', resigned(`${origin}\n300\n`), /an origin, a size and a root/],
  ])('refuses %s', (_, changed, message) => {
    expect(() => openCheckpoint(changed, vkey)).toThrow(refusal('INVALID_PROOF', message))
  })

  it('does not take a note opened under one key as signed by another', () => {
    expect(openCheckpoint(note, vkey)).toEqual(checkpoint)
    const otherKey = verifierKey(origin, stranger.publicKey)
    expect(() => openCheckpoint(note, otherKey)).toThrow(refusal('INVALID_PROOF', /not signed/))
  })

  it('returns what was signed or raises an LdpError', () => {
    const open = (changed) => openCheckpoint(changed, vkey)
    fuzz(damaged(note), open, (opened) => expect(opened).toEqual(checkpoint), 500)
  })
})

describe('proof files', () => {
  it('read back as they were written', () => {
    expect(parseProof(proof)).toMatchObject({ index: 7, checkpoint: note, extra: Uint8Array.of(1, 2) })
    expect(formatProof(parseProof(proof))).toBe(proof)
  })

  it.each(SAVED_AS)('verify when saved with %s', (_, save) => {
    expect(verifyProof(save(proof), entryAt(7), save(`${vkey}\n`))).toEqual({ index: 7, checkpoint })
    expect(openCheckpoint(save(note), vkey)).toEqual(checkpoint)
  })

  it.each([
    ['another format', proof.replace('@v1', '@v2'), /must begin/],
    ['no checkpoint', proof.slice(0, 200), /cut short/],
    ['no index', proof.replace('index 7\n', ''), /no "index"/],
    ['another index', proof.replace('index 7', 'index 6'), /does not lead/],
    ['an index past the end', proof.replace('index 7', 'index 300'), /only 300 entries/],
    ['a missing hash', proof.replace(/(index 7\n).*\n/, '$1'), /does not lead/],
    ['a short hash', proof.replace('index 7\n', 'index 7\nAAAA\n'), /hash 1 .* 32 bytes/],
    ['too many hashes', proof.replace('index 7\n', `index 7\n${'AAAA\n'.repeat(64)}`), /more than 63/],
  ])('are refused with %s', (_, changed, message) => {
    expect(() => verifyProof(changed, entryAt(7), vkey)).toThrow(refusal('INVALID_PROOF', message))
  })

  it('prove one entry only, however they are damaged', () => {
    expect(() => verifyProof(proof, entryAt(8), vkey)).toThrow(refusal('INVALID_PROOF', /does not lead/))
    const verify = (changed) => verifyProof(changed, entryAt(7), vkey)
    fuzz(damaged(proof), verify, (proved) => expect(proved).toEqual({ index: 7, checkpoint }))
  })
})

describe('outside verifiers', async () => {
  const sizes = [1, 2, 7, 256, 257, 1000, 65_536, 65_537, 66_000]
  const pairs = sizes.flatMap((size) => sizes.filter((older) => older <= size).map((older) => [older, size]))
  const inclusions = await Promise.all(
    pairs.map(async ([older, size]) => ({ proof: await proofOf(older - 1, size), entry: entryAt(older - 1) })),
  )

  it('@sigstore/verify accepts our proofs', () => {
    const proved = inclusions.map(({ proof, entry }) => verifyWithSigstore(proof, entry, vkey))
    expect(proved).toEqual(pairs.map(([older, size]) => ({ index: older - 1, size })))
    expect(() => verifyWithSigstore(proof, entryAt(8), vkey)).toThrow(/root hash/)
  })

  itWithGo("Go's sumdb accepts our checkpoints and both kinds of proof", async () => {
    const checkpoints = await Promise.all(sizes.map(checkpointAt))
    const consistencies = await Promise.all(
      pairs.map(async ([older, size]) => ({
        older: await checkpointAt(older),
        newer: await checkpointAt(size),
        hashes: await prover.consistency(older, size),
      })),
    )
    expect(verifyWithGo(vkey, { checkpoints, inclusions, consistencies })).toEqual(sizes)
    const fork = { ...consistencies[1], older: signCheckpoint({ ...checkpoint, size: 1 }, signer) }
    expect(() => verifyWithGo(vkey, { consistencies: [fork] })).toThrow(/invalid transparency proof/)
  })
})

describeShared('the example of C2SP signed-note', () => {
  it('opens', () => {
    const example = sharedJson('vectors/signed-note.json')
    expect(openNote(example.note, parseVerifierKey(example.vkey))).toBe('This is an example message.\n')
  })
})
