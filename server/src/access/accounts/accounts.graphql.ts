import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { findTokenHolder } from './account-tokens.ts'
import { completeSetUp, needsSetUp, register } from './accounts.ts'
import { refreshSession, signIn, signOut, type AuthSession as SessionShape } from '../authentication/sign-ins.ts'
import { changePassword, requestPasswordChangeCode, requestPasswordReset, resetPassword } from './passwords.ts'
import { User } from './users.graphql.ts'
import { sendVerificationEmail, verifyEmail } from './email-verification.ts'

const ServerInfo = builder.objectRef<object>('ServerInfo').implement({
  description: 'What a sign-in page needs to know.',
  fields: (t) => ({
    needsSetUp: t.boolean({
      description: 'Nobody has used the set-up link yet.',
      resolve: (_info, _args, ctx) => needsSetUp(ctx),
    }),
    signUpOpen: t.boolean({ resolve: (_info, _args, ctx) => ctx.config.openSignUp }),
    mailEnabled: t.boolean({ resolve: (_info, _args, ctx) => ctx.mailer !== null }),
  }),
})

builder.queryField('serverInfo', (t) =>
  t.field({ type: ServerInfo, description: 'Needs no credentials.', resolve: () => ({}) }),
)

const AccountLinkPurpose = describedEnum('AccountLinkPurpose', 'What a link for one account does.', {
  RESET_PASSWORD: 'It sets a new password.',
  VERIFY_EMAIL: 'It confirms an address.',
})

builder.queryField('isAccountLinkOpen', (t) =>
  t.boolean({
    description:
      'False for a link that was used, replaced or has expired. Needs no credentials, and does not use it up.',
    args: { purpose: t.arg({ type: AccountLinkPurpose, required: true }), token: t.arg.string({ required: true }) },
    resolve: async (_root, { purpose, token }, ctx) => (await findTokenHolder(ctx, purpose, token)) !== null,
  }),
)

const Session = builder.objectRef<SessionShape>('Session').implement({
  description: 'A short-lived access token. A request with `X-Forge-Client` also gets the cookie that renews it.',
  fields: (t) => ({
    accessToken: t.exposeString('accessToken', { description: 'Send it as `Authorization: Bearer`.' }),
    expiresAt: t.expose('expiresAt', { type: 'DateTime' }),
    user: t.expose('user', { type: User }),
  }),
})

const PASSWORD = { required: true, description: 'At least 12 characters.' } as const

const CompleteSetUpInput = builder.inputType('CompleteSetUpInput', {
  description: 'The first account.',
  fields: (t) => ({
    token: t.string({ required: true, description: 'What follows the # in the link that `forge serve` prints.' }),
    name: t.string({ required: true }),
    email: t.string({ required: true }),
    password: t.string(PASSWORD),
  }),
})

const RegisterInput = builder.inputType('RegisterInput', {
  description: 'A new account.',
  fields: (t) => ({
    name: t.string({ required: true }),
    email: t.string({ required: true }),
    password: t.string(PASSWORD),
    invitationToken: t.string({ description: 'Required unless sign-up is open. It must be for the same address.' }),
  }),
})

builder.mutationFields((t) => ({
  completeSetUp: t.field({
    type: Session,
    description: "Makes the caller the machine's owner, a platform administrator. It works once.",
    args: { input: t.arg({ type: CompleteSetUpInput, required: true }) },
    resolve: (_root, { input }, ctx) => completeSetUp(ctx, input),
  }),
  register: t.field({
    type: Session,
    description: 'Makes an account, accepts its invitation and signs in.',
    args: { input: t.arg({ type: RegisterInput, required: true }) },
    resolve: (_root, { input }, ctx) => register(ctx, input),
  }),
  signIn: t.field({
    type: Session,
    description: 'A wrong password and an unknown address are the same BAD_INPUT. Too many are RATE_LIMITED.',
    args: { email: t.arg.string({ required: true }), password: t.arg.string({ required: true }) },
    resolve: (_root, args, ctx) => signIn(ctx, args),
  }),
  refreshSession: t.field({
    type: Session,
    nullable: true,
    description: 'Trades the cookie for a new one. Null without a valid cookie or the `X-Forge-Client` header.',
    resolve: (_root, _args, ctx) => refreshSession(ctx),
  }),
  signOut: t.boolean({
    description: 'Ends the sign-in of the cookie or of the access token.',
    resolve: (_root, _args, ctx) => signOut(ctx),
  }),
  sendVerificationEmail: t.boolean({
    description: 'Mails the caller a link that confirms their address. False if it is already confirmed.',
    resolve: (_root, _args, ctx) => sendVerificationEmail(ctx),
  }),
  verifyEmail: t.boolean({
    description: 'Confirms an address. Needs no credentials.',
    args: { token: t.arg.string({ required: true }) },
    resolve: (_root, { token }, ctx) => verifyEmail(ctx, token),
  }),
}))

const ChangePasswordInput = builder.inputType('ChangePasswordInput', {
  description: 'A new password, and the proof that it is the holder who asks.',
  fields: (t) => ({
    currentPassword: t.string({ required: true }),
    newPassword: t.string(PASSWORD),
    code: t.string({ description: 'From `requestPasswordChangeCode`. Required where mail is set up.' }),
  }),
})

builder.mutationFields((t) => ({
  requestPasswordReset: t.boolean({
    description: 'Mails a reset link. It answers alike for known and unknown addresses.',
    args: { email: t.arg.string({ required: true }) },
    resolve: (_root, args, ctx) => requestPasswordReset(ctx, args),
  }),
  resetPassword: t.boolean({
    description: 'Sets the password of the account that the link is for, and ends its every sign-in.',
    args: { token: t.arg.string({ required: true }), password: t.arg.string({ required: true }) },
    resolve: (_root, args, ctx) => resetPassword(ctx, args.token, args),
  }),
  requestPasswordChangeCode: t.boolean({
    description: 'Mails the caller a six-digit code for `changePassword`.',
    resolve: (_root, _args, ctx) => requestPasswordChangeCode(ctx),
  }),
  changePassword: t.boolean({
    description: 'Ends every sign-in, this one included.',
    args: { input: t.arg({ type: ChangePasswordInput, required: true }) },
    resolve: (_root, { input }, ctx) => changePassword(ctx, input),
  }),
}))
