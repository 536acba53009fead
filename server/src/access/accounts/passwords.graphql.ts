import { builder } from '../../platform/graphql/builder.ts'
import { changePassword, requestPasswordChangeCode, requestPasswordReset, resetPassword } from './passwords.ts'

const ChangePasswordInput = builder.inputType('ChangePasswordInput', {
  description: 'A new password, and the proof that it is the holder who asks.',
  fields: (t) => ({
    currentPassword: t.string({ required: true }),
    newPassword: t.string({ required: true, description: 'At least 12 characters.' }),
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
