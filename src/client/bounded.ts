/** The body of `response`, which fails to read once it passes `limit` bytes. */
export function bounded(response: Response, limit: number, tooLarge: () => Error): Response {
  let size = 0
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk: Uint8Array, controller: TransformStreamDefaultController<Uint8Array>): void {
      size += chunk.length
      if (size > limit) throw tooLarge()
      controller.enqueue(chunk)
    },
  })
  return new Response(response.body?.pipeThrough(counter))
}
