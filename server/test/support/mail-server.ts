import { once } from 'node:events'
import { simpleParser } from 'mailparser'
import { SMTPServer } from 'smtp-server'

/** A real SMTP server on loopback, which asks for a password. */
export async function startMailServer() {
  const server = new SMTPServer({
    disabledCommands: ['STARTTLS'],
    allowInsecureAuth: true,
    disableReverseLookup: true,
    onAuth: ({ username, password }, _session, done) =>
      password === 'p@ss' ? done(null, { user: username }) : done(new Error('No')),
    onRcptTo: (_address, _session, done) => done(smtp.isRefusing ? new Error('Mailbox full') : undefined),
    onData: (stream, _session, done) => void simpleParser(stream).then((mail) => (smtp.inbox.push(mail), done())),
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const smtp = {
    inbox: [],
    isRefusing: false,
    env: {
      FORGE_SMTP_URL: `smtp://forge:p%40ss@127.0.0.1:${server.server.address().port}`,
      FORGE_MAIL_FROM: 'Forge <forge@example.com>',
    },
    close: () => new Promise((resolve) => server.close(resolve)),
  }
  return smtp
}
