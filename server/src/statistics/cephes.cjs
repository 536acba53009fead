// Loads Cephes at its first use. Only its CommonJS build is ready without an `await`.
module.exports = () => require('cephes')
