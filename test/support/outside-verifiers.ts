// Verifiers that other people wrote. Each returns what it read, and throws if it refuses. None of our code runs here.
import { execFileSync, spawnSync } from 'node:child_process'
import { createPublicKey } from 'node:crypto'
import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { decodeList } from '@digitalbazaar/vc-bitstring-status-list'
import { verifyCheckpoint } from '@sigstore/verify/dist/tlog/checkpoint.js'
import { verifyMerkleInclusion } from '@sigstore/verify/dist/tlog/merkle.js'
import { verifyJWT } from 'did-jwt'
import { Resolver } from 'did-resolver'
import { getResolver } from 'key-did-resolver'
import { it } from 'vitest'

const PYTHON = '/usr/bin/python3'
const GOPATH = '/usr/share/gocode'

const base64 = (bytes) => Buffer.from(bytes).toString('base64')
const runs = (program, ...args) => spawnSync(program, args).status === 0

function runJson(program, args, input, env = {}) {
  const options = { input: JSON.stringify(input), env: { ...process.env, ...env }, stdio: 'pipe', encoding: 'utf8' }
  return JSON.parse(execFileSync(program, args, options))
}

/** Like `it`, for a test that needs a program. It is skipped where that is absent, except in CI. */
const itWith = (present, packages) => (name, test) =>
  it(name, (context) => {
    if (!process.env.CI && !present()) context.skip(`needs Debian's ${packages}`)
    return test(context)
  })

export const itWithPyJwt = itWith(
  () => runs(PYTHON, '-c', 'import jwt, cryptography'),
  'python3-jwt and python3-cryptography',
)
export const itWithGo = itWith(
  () => runs('go', 'version') && existsSync(`${GOPATH}/src/golang.org/x/mod/sumdb`),
  'golang-go and golang-golang-x-mod-dev',
)

/** The payload of a JWS whose issuer is a did:key. */
export async function verifyWithDidJwt(jws) {
  const { payload } = await verifyJWT(jws, { resolver: new Resolver(getResolver()), proofPurpose: 'assertionMethod' })
  return payload
}

const PYJWT = `
import json, sys, jwt
token, jwk = json.load(sys.stdin)
key = jwt.algorithms.OKPAlgorithm.from_jwk(json.dumps(jwk))
json.dump(jwt.decode(token, key, algorithms=["EdDSA"]), sys.stdout)`

/** The payload of a JWS signed by an Ed25519 key. */
export const verifyWithPyJwt = (jws, jwk) => runJson(PYTHON, ['-c', PYJWT], [jws, jwk])

/** Whether `index` is set in a status list's `encodedList`. */
export const statusWithDigitalBazaar = async (encodedList, index) =>
  (await decodeList({ encodedList })).getStatus(index)

function splitProof(text) {
  const blank = text.indexOf('\n\n')
  const lines = text.slice(0, blank).split('\n')
  const at = lines.findIndex((line) => line.startsWith('index '))
  return { index: Number(lines[at].slice(6)), hashes: lines.slice(at + 1), checkpoint: text.slice(blank + 2) }
}

/** Checks a `.tlog-proof` of `entry`, and its checkpoint. Returns `{index, size}`. */
export function verifyWithSigstore(proof, entry, vkey) {
  const { index, hashes, checkpoint: envelope } = splitProof(proof)
  const [, name, keyId, key] = /^([^+]+)\+([^+]+)\+(.+)$/.exec(vkey.trim())
  const x = Buffer.from(key, 'base64').subarray(1).toString('base64url')
  const publicKey = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } })
  const logged = {
    canonicalizedBody: Buffer.from(entry),
    inclusionProof: {
      logIndex: index,
      hashes: hashes.map((hash) => Buffer.from(hash, 'base64')),
      checkpoint: { envelope },
    },
  }
  const checkpoint = verifyCheckpoint(logged, [{ logID: Buffer.from(keyId, 'hex'), baseURL: name, publicKey }])
  verifyMerkleInclusion(logged, checkpoint)
  return { index, size: Number(checkpoint.logSize) }
}

/**
 * Checks, with sumdb/note and sumdb/tlog, signed `checkpoints`, `inclusions` of `{proof, entry}` (a `.tlog-proof`), and
 * `consistencies` of `{older, newer, hashes}` (two signed checkpoints, and bytes or base64). Returns the size of each
 * of `checkpoints`. Starting Go takes a moment, so pass everything in one call.
 */
export function verifyWithGo(vkey, { checkpoints = [], inclusions = [], consistencies = [] }) {
  const input = {
    vkey: vkey.trim(),
    checkpoints,
    inclusions: inclusions.map(({ proof, entry }) => ({ ...splitProof(proof), entry: base64(entry) })),
    consistencies: consistencies.map(({ hashes, ...notes }) => ({
      ...notes,
      hashes: hashes.map((hash) => (typeof hash === 'string' ? hash : base64(hash))),
    })),
  }
  return runGo(new URL('verify-log.go', import.meta.url), input)
}

export const runGo = (program, input) =>
  runJson('go', ['run', fileURLToPath(program)], input, { GO111MODULE: 'off', GOPATH, GOFLAGS: '', CGO_ENABLED: '0' })
