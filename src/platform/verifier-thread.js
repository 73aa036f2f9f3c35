// @ts-check
// JavaScript, because a thread loads this file as it is and Node 20 cannot load TypeScript.
import sodium from 'sodium-native'

/**
 * Checks the Ed25519 signature of each compact JWS against the base64url public key at the same index.
 * @param {[tokens: string[], keys: string[]]} batch
 * @returns {boolean[]}
 */
export default function verifyBatch([tokens, keys]) {
  return tokens.map((jws, index) => {
    const dot = jws.lastIndexOf('.')
    const signature = Buffer.from(jws.slice(dot + 1), 'base64url')
    const key = Buffer.from(keys[index] ?? '', 'base64url')
    if (signature.length !== 64 || key.length !== 32) return false
    return sodium.crypto_sign_verify_detached(signature, Buffer.from(jws.slice(0, dot)), key)
  })
}
