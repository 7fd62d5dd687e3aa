// Package handshake lets two agents that have never met prove who they are,
// agree on what one will do for the other, and then exchange tasks and results.
//
// An [Agent] is the state machine for both roles, and knows no transport: give
// [Agent.Receive] the bytes that arrive, and deliver the envelopes that come
// back. [Server] and [Dialer] do that over HTTP.
//
// # Messages
//
// Every message is an envelope of package envelope, in the session's two chains.
// The initiator picks the session's id. Schemas are in schemas/aip.
//
//	initiator                                    responder
//	INIT                                         INIT
//	OFFER_SENT    -- HANDSHAKE_OFFER   -->
//	              <-- HANDSHAKE_REPLY  --        REPLY_SENT
//	REPLY_SENT    -- HANDSHAKE_CONFIRM -->
//	ESTABLISHED   <-- HANDSHAKE_ACCEPT --        ESTABLISHED
//
// Offer and reply introduce their sender: agentDid, which equals from; didRecord,
// its key history; mode, FULL_HANDSHAKE if it can attest and otherwise
// LIGHTWEIGHT_HANDSHAKE; and optionally an alignmentCard and an
// attestationChallenge.
//
// The offer adds purpose, requestedCaps and sessionSeconds. The reply splits
// requestedCaps, in their order, into matchedCaps and unsupportedCapabilities,
// and may lower sessionSeconds, which counts from the offer's issuedAt.
//
// Each message after the offer has inReplyTo, the hash of the one that it
// answers, so that its signature covers all that went before. Reply and confirm
// may answer the other side's challenge with a principalAttestation, bound to the
// two DIDs and the session's id. Confirm and accept give the trustLevel that their
// sender grants. So both sides hold the same [Terms].
//
// Instead of a reply, a confirm or an accept, a side may send HANDSHAKE_REJECT:
// an error body with its didRecord. Both sides are then OFFER_REJECTED. The
// handshake must end before the offer expires, and within five minutes.
//
// In an established session the initiator sends TASK envelopes, and the responder
// RESULT envelopes. Either sends ERROR; the responder's fails a task if it has a
// taskId. Either ends the session with SESSION_CLOSE, whose body is {}.
//
// A rejection is a decision, and is signed. A fault, such as a bad signature or a
// false proof, is an error that changes nothing.
//
// # HTTP
//
// The initiator posts each envelope to one URL as application/json. The response
// is 200 with the answering envelope, 204 if there is none, or for a fault a 4xx
// or 5xx status with an unsigned error body. A TASK is answered by its last
// RESULT or an ERROR.
package handshake
