import type { VNode } from 'preact'
import { to, withQuery } from '../addresses.ts'
import { Code } from '../parts/code.tsx'
import { Card } from '../parts/layout.tsx'
import { useViewer } from '../viewer.ts'

/** A parenthesis in an id would end a Markdown link. */
const inMarkdown = (url: string): string => url.replaceAll('(', '%28').replaceAll(')', '%29')

export function Badge({ id, skill }: { id: string; skill: string }): VNode | null {
  const { public_url } = useViewer()
  if (!public_url) return null
  const image = withQuery('/console/badge.svg', { delegate: id, skill })
  const [source, target] = [image, to.delegate(id, { skill })].map((path) => inMarkdown(public_url + path))
  return (
    <Card
      title="README badge"
      about="It shows the current score to anyone."
      actions={<img src={image} alt="The badge" />}
    >
      <Code name="the badge's Markdown" text={`[![Vouchlog trust](${source})](${target})`} />
    </Card>
  )
}
