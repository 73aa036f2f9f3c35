// Portkey's gateway listens on every interface, and has no option for that. Loaded first, this keeps it to loopback.
import { Server } from 'node:http'

const { listen } = Server.prototype

Server.prototype.listen = function () {
  return listen.call(this, 0, '127.0.0.1', () => console.log(`listening on http://127.0.0.1:${this.address().port}`))
}
