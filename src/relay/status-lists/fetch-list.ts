import { fail } from '../../protocol/errors.ts'
import { STATUS_LIMITS } from '../../protocol/limits.ts'
import { callOut } from '../outbound.ts'

/** The text of a status list. The caller has decided that `url` may be called. No key is sent. */
export async function fetchList(url: string, init: Omit<RequestInit, 'redirect' | 'headers'>): Promise<string> {
  const headers = { accept: 'application/vc+jwt', 'cache-control': 'no-cache' }
  const { status, text } = await callOut(url, { ...init, headers }, STATUS_LIMITS.listBytes)
  if (status === 200) return text.trim()
  const isRedirect = status >= 300 && status < 400
  return fail(
    'STATUS_NOT_CHECKED',
    `its address answered ${status}${isRedirect ? ', and no redirect is followed' : ''}`,
  )
}
