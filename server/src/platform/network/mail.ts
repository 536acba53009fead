import { ForgeError, errorMessage } from '@broks-forge/sdk/errors'
import type { Logger } from 'pino'

export interface Mail {
  to: string
  subject: string
  /** Plain text only, so that nobody's name can become markup. */
  text: string
}

const TIMEOUTS = { connectionTimeout: 10_000, greetingTimeout: 10_000, socketTimeout: 20_000 }

export function createMailer({ url, from }: { url: string; from: string }, log: Logger) {
  const pending = new Set<Promise<unknown>>()
  return {
    async send(mail: Mail) {
      const { createTransport } = await import('nodemailer')
      try {
        await createTransport({ url, ...TIMEOUTS }).sendMail({ from, ...mail })
      } catch (error) {
        log.error({ reason: errorMessage(error) }, 'could not send mail; check FORGE_SMTP_URL')
        throw new ForgeError('UNAVAILABLE', 'The mail could not be sent. Try again, or tell whoever runs this server.')
      }
    },
    /** For mail that a reply must not wait for. Shutting down does wait for it. */
    inBackground(sending: Promise<unknown>) {
      const settled = sending
        .catch((err: unknown) => err instanceof ForgeError || log.error({ err }, 'could not prepare a mail'))
        .finally(() => pending.delete(settled))
      pending.add(settled)
    },
    drain: () => Promise.all(pending),
  }
}

export type Mailer = ReturnType<typeof createMailer>
