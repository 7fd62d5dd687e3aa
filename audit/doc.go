// Package audit is a signed, hash-chained log of AIP entries, with Merkle
// checkpoints and proofs.
//
// [Open] and [Log.Append] write a file, and [Seal] a chain that is stored elsewhere.
// [Verify] checks either from the signer's DID. [Entries] and [Snapshot] read.
// [Log.Checkpoint] fixes the log's content so far, and a [Prover] shows parts of it
// to someone who does not get the rest.
//
// # Entries
//
// A log is UTF-8 with no byte-order mark. Each line is one JSON object and ends
// with one LF. Its members, in this order and with no white space, are:
//
//	actorAgentType  the agent type in signer
//	aipVersion      "1.1.0"
//	entryId         a random UUID
//	eventType       such as "CALL_DECIDED"
//	format          "ambit-log/1"
//	issuedAt        RFC 3339, in UTC; it need not rise from line to line
//	payload         any JSON
//	previousHash    the hash of the entry before, in hexadecimal; null in the first
//	rotations       how many rotations came before the key that signed
//	sequence        1 in the first entry, rising by 1
//	sessionId       a string, perhaps empty
//	signer          the log's DID, the same in every entry
//	summary         a string, perhaps empty
//	signature       64 bytes in unpadded base64url, so 86 characters
//
// An entry's unsigned text is its line with the last 102 bytes before the LF,
// `,"signature":"…"}`, replaced by `}`. That text is in RFC 8785 form, except that
// numbers in the payload stay as they were written. A verifier hashes the bytes
// that it finds, and needs no canonical form:
//
//	hash      = SHA-256("ambit-log/1 entry\n" + unsigned text)
//	signature = Ed25519("ambit-log/1 signature\n" + the 32 bytes of hash)
//
// No hash covers a signature, so entries are signed and checked in parallel.
// Signatures are checked with the cofactored equation. A key of small order, and a
// key, R or S that is not in canonical form, are refused.
//
// The first key is the one in the DID. The value of rotations changes only in a
// KEY_ROTATED entry, where it must rise. That entry's payload is a [did.Record] of
// the log's DID with that many rotations, which extends any record before it; the
// entry itself is signed by the new key. A LOG_RECOVERED entry reports a torn write.
//
// # Checkpoints
//
// The tree is that of RFC 6962, and the data of each leaf is the 32 bytes of an
// entry's hash. A checkpoint is a C2SP signed note, whose key name is its origin:
//
//	origin: the DID, or DID/name if the signer keeps several logs
//	size, in decimal
//	root hash, in base64
//	ambit-checkpoint/1 {…}
//
// The fourth line is left out when its object would be empty. "rotations" there
// leads from the DID to the key that signed the note, which must be no older than
// the key of the last entry covered. "resume" is a writer's own state. "slice" is
// described below.
//
// # Proofs
//
// A [Proof] is a JSON object with "format": "ambit-proof/1", a "checkpoint" and a
// "path" of base64 hashes. With "entry", a line of the log, the path is the RFC 6962
// audit path of leaf sequence-1. With "earlier", another checkpoint, it is the
// consistency proof from that one.
//
// # Slices
//
// A slice is one header line and then consecutive lines of a log. The header starts
// {"format":"ambit-slice/1" and has a "checkpoint" of the whole log and "bridges",
// each a {size, root, path} that proves a smaller tree consistent with it. The
// checkpoint's "slice" has "holds", a [Slice], and "start": the [Head] before the
// first entry, and the "frontier" there, which is the roots of the tree's largest
// whole subtrees from the left. A verifier grows the tree from that frontier, and
// must arrive at the root that the bridge for the last entry has.
package audit
