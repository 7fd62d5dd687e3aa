// Package authority says what an agent may do. It implements Agent Authority 0.1
// and Ambit's own contract language, "ambit/1".
//
// A [Contract] lists capabilities, and a [Gate] compiles one to decide each
// [Request]: allow, ask, simulate or deny. Three rules make every [Verdict]:
//
//  1. Only a capability that surely matches grants a call.
//  2. A deny, simulate or ask restricts a call that it even may match.
//  3. The strictest answer wins, whatever the order in the file.
//
// A [Grant] is a contract with any links of delegation below it. [NewGrant] takes
// the operator's word for one, and a [Verifier] checks a signed [Chain] from
// trusted keys. Gates and grants keep no state. [State] adds what must be shared:
// revocations, limits, approvals and whom to trust.
//
// Package guard joins these to a log, and is what most programs want.
package authority
