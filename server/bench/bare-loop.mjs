// The floor for a job: its calls with nothing graded or stored. node bare-loop.mjs URL COUNT CONCURRENCY
import http from 'node:http'

const [url = '', count, concurrency] = process.argv.slice(2)
const agent = new http.Agent({ keepAlive: true })
let sent = 0

/** @param {() => void} done */
function loop(done) {
  if (sent === Number(count)) return done()
  const request = http.request(url, { method: 'POST', agent }, (response) => {
    let body = ''
    response.on('data', (piece) => (body += piece))
    response.on('end', () => {
      if (body.startsWith('{')) JSON.parse(body)
      loop(done)
    })
  })
  request.end(JSON.stringify({ input: `case-${sent++}` }))
}

await Promise.all(
  Array.from({ length: Number(concurrency) }, () => new Promise((resolve) => loop(() => resolve(null)))),
)
agent.destroy()
