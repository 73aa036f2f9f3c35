/** A lock that is granted in order of arrival. */
export class Turns {
  #last: Promise<void> = Promise.resolve()

  /** Resolves, once every earlier turn has ended, with the function that ends this one. */
  async take(): Promise<() => void> {
    const earlier = this.#last
    let release: () => void
    this.#last = new Promise((resolve) => {
      release = resolve
    })
    await earlier
    return () => release()
  }

  async run<T>(work: () => T | Promise<T>): Promise<T> {
    const end = await this.take()
    try {
      return await work()
    } finally {
      end()
    }
  }
}
