// A private certificate authority, by way of openssl.
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'

const NEW = ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '2']

export function authority(folder, name) {
  function make(subject, ...more) {
    const [certFile, keyFile] = ['crt', 'key'].map((ending) => join(folder, `${name}-${subject}.${ending}`))
    const args = [...NEW, '-subj', `/CN=${subject}`, '-out', certFile, '-keyout', keyFile, ...more]
    execFileSync('openssl', args, { stdio: 'pipe' })
    return { certFile, keyFile, cert: readFileSync(certFile, 'utf8'), key: readFileSync(keyFile, 'utf8') }
  }
  const root = make(name)
  const signed = ['-CA', root.certFile, '-CAkey', root.keyFile, '-addext', 'basicConstraints=CA:FALSE']
  return { ...root, issue: (subject) => make(subject, ...signed, '-addext', `subjectAltName=DNS:${subject}`) }
}
