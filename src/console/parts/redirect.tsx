import { useEffect } from 'preact/hooks'
import { useLocation } from 'preact-iso/router'

/** Replaces this page in the history, so that Back does not lead here again. */
export function Redirect({ href }: { href: string }): null {
  const { route } = useLocation()
  useEffect(() => route(href, true), [href])
  return null
}
