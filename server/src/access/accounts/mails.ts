// The subject and body of every mail.
import { ForgeError } from '@broks-forge/sdk/errors'
import type { Role } from '../../../generated/prisma/client.ts'
import type { Services } from '../../platform/context.ts'
import type { Mail } from '../../platform/network/mail.ts'

export function requireMailer({ mailer }: Services, advice: string) {
  if (mailer) return mailer
  throw new ForgeError('UNAVAILABLE', `This server sends no mail. ${advice}`)
}

const mail = (to: string, subject: string, ...paragraphs: string[]): Mail => ({
  to,
  subject,
  text: `${paragraphs.join('\n\n')}\n`,
})

export const invitationMail = (to: string, inviter: string, organization: string, role: Role, link: string) =>
  mail(
    to,
    `Join ${organization} on Brok's Forge`,
    `${inviter} invites you to ${organization} on Brok's Forge, with the role ${role}.`,
    link,
    'The link works once, within seven days.',
  )

export const verificationMail = (to: string, link: string) =>
  mail(
    to,
    "Confirm your address for Brok's Forge",
    'Open this link within a day to confirm that this address is yours.',
    link,
    'If you made no account, ignore this mail.',
  )

export const resetMail = (to: string, link: string) =>
  mail(
    to,
    "Reset your password for Brok's Forge",
    'Open this link within an hour to choose a new password.',
    link,
    'If you did not ask for this, ignore it. Your password stays as it is.',
  )

export const changeCodeMail = (to: string, code: string) =>
  mail(
    to,
    "Your code for changing your Brok's Forge password",
    'Enter this code within ten minutes.',
    code,
    'If you did not ask for it, someone else is signed in as you. Reset your password, which ends every sign-in.',
  )
