// Package envelope is AIP's signed messages, its error registry and its task
// workflow.
//
// [Seal] and [Open] handle one envelope. A [Channel] chains the envelopes of a
// session, and so also refuses a replay, a gap and a reordering. Every refusal
// is a [Code], which errors.Is finds.
//
// # Format
//
// An envelope is a JSON object with exactly these members:
//
//	aipVersion    "1.1.0"
//	body          an object
//	envelopeId    an id: 1 to 128 letters, digits and "._:-". Ours are random UUIDs
//	expiresAt     RFC 3339; after issuedAt, by at most 24 hours
//	from, to      DIDs
//	issuedAt      RFC 3339
//	messageType   1 to 64 capital letters, digits and "_"
//	previousHash  the hash of the sender's last envelope in this session, in
//	              lowercase hexadecimal, or null in its first
//	sessionId     an id
//	signature     64 bytes in unpadded base64url
//
// With U as the RFC 8785 form of the object without its signature:
//
//	hash      = SHA-256("aip/1.1.0 envelope\n" + U)
//	signature = Ed25519("aip/1.1.0 envelope signature\n" + the 32 bytes of hash)
//
// White space and the order of members make no difference. Duplicate names are
// refused, and so is a number that RFC 8785 would change, such as a 64-bit id.
//
// # Receiving
//
// A receiver checks, in this order: the version; the members; that the sender
// and the recipient are those it expects; the signature, under a key of the
// sender that counts now; that issuedAt is at most 30 seconds ahead, and
// expiresAt still ahead; the session; that it has not seen this hash; and that
// previousHash is the hash of the last envelope that it accepted.
//
// Each direction has its own chain, so both sides can send at once. A refused
// envelope changes nothing: one that came early is accepted if it is sent again
// after those before it.
//
// # Bodies
//
// A TASK holds a [Task], a RESULT a [Result], and an ERROR an [Error]. A task's id
// is the hash of its envelope, in hexadecimal.
package envelope
