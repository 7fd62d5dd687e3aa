package audit

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

const checkpointFormat = "ambit-checkpoint/1"

// Checkpoint is a signed statement of a log's size and content. Whoever keeps
// one can tell later if any entry up to that size has changed or gone.
type Checkpoint struct {
	Origin string
	Size   int64
	Root   tlog.Hash
	Signer did.Record // as it was when it signed
	Note   []byte     // the signed text

	extension extension
}

// extension is the optional fourth line of a checkpoint.
type extension struct {
	Rotations []did.Rotation `json:"rotations,omitempty"`
	Resume    *position      `json:"resume,omitempty"`
	Slice     *sliceBounds   `json:"slice,omitempty"`
}

// OpenCheckpoint checks that the trusted identity signed a checkpoint.
func OpenCheckpoint(signed []byte, trusted did.DID) (Checkpoint, error) {
	if _, err := trusted.FirstKey(); err != nil {
		return Checkpoint{}, err
	}
	// A checkpoint travels by mail and by copy and paste.
	signed, err := textfile.ReadAll(bytes.NewReader(signed))
	if err != nil {
		return Checkpoint{}, fmt.Errorf("%w: %w", ErrCheckpoint, err)
	}
	lines := strings.FieldsFunc(string(signed), func(r rune) bool { return r == '\n' || r == '\r' })
	body := 0
	for body < len(lines) && !strings.HasPrefix(lines[body], "— ") {
		body++
	}
	c, err := parseCheckpoint(lines[:body])
	if err != nil {
		return Checkpoint{}, fmt.Errorf("%w: %w", ErrCheckpoint, err)
	}
	c.Note = []byte(strings.Join(lines[:body], "\n") + "\n\n" + strings.Join(lines[body:], "\n") + "\n")
	if err := c.authenticate(trusted); err != nil {
		return Checkpoint{}, fmt.Errorf("%w: %w", ErrCheckpoint, err)
	}
	return c, nil
}

// NotRevoked holds the checkpoint's key against the latest known record of its signer.
// A checkpoint or a proof cannot show, by itself, that its key was revoked afterwards.
func (c Checkpoint) NotRevoked(latest did.Record) error {
	if _, err := latest.Later(c.Signer); err != nil {
		return fmt.Errorf("%w: %w", ErrUntrusted, err)
	}
	if latest.Revoked(c.Signer.Key) {
		return fmt.Errorf("%w: %w", ErrUntrusted, did.ErrRevoked)
	}
	return nil
}

func parseCheckpoint(lines []string) (c Checkpoint, err error) {
	malformed := fmt.Errorf("%w: want an origin, a size and a root hash, a line each, and then a signature", ErrFormat)
	if len(lines) != 3 && len(lines) != 4 {
		return c, malformed
	}
	c.Origin = lines[0]
	if c.Size, err = strconv.ParseInt(lines[1], 10, 62); err != nil || c.Size < 0 {
		return c, malformed
	}
	if c.Root, err = tlog.ParseHash(lines[2]); err != nil {
		return c, malformed
	}
	if len(lines) == 3 {
		return c, nil
	}
	format, data, _ := strings.Cut(lines[3], " ")
	if format != checkpointFormat {
		return c, unknownFormat(format, checkpointFormat)
	}
	return c, strictjson.UnmarshalClosed([]byte(data), &c.extension)
}

func (c *Checkpoint) authenticate(trusted did.DID) (err error) {
	if owner, _, _ := strings.Cut(c.Origin, "/"); owner != string(trusted) {
		return fmt.Errorf("%w: it is of %.140q, not of %s", ErrUntrusted, c.Origin, trusted)
	}
	if c.Signer, err = (did.Document{ID: trusted, Rotations: c.extension.Rotations}).Record(); err != nil {
		return err
	}
	verifier, err := noteVerifier(c.Origin, c.Signer.Key)
	if err != nil {
		return err
	}
	if _, err := note.Open(c.Note, note.VerifierList(verifier)); err != nil {
		return fmt.Errorf("%w: it was edited, or signed with another key", ErrUntrusted)
	}
	return nil
}

func noteVerifier(origin string, key did.PublicKey) (note.Verifier, error) {
	text, err := note.NewEd25519VerifierKey(origin, key[:])
	if err != nil {
		return nil, err
	}
	standard, err := note.NewVerifier(text)
	return strictVerifier{standard, key}, err
}

// strictVerifier holds a note to the same signature rules as an entry.
type strictVerifier struct {
	note.Verifier
	key did.PublicKey
}

func (v strictVerifier) Verify(message, signature []byte) bool {
	return v.key.Verify(message, signature) == nil
}

type noteSigner struct {
	note.Verifier
	sign func(message []byte) ([]byte, error)
}

func (s noteSigner) Sign(message []byte) ([]byte, error) { return s.sign(message) }

func signCheckpoint(ctx context.Context, signer *did.Signer, origin string, at position, more extension) (Checkpoint, error) {
	more.Rotations = signer.Record().Rotations
	c := Checkpoint{Origin: origin, Size: at.Head.Size, Root: at.Frontier.root(), Signer: signer.Record(), extension: more}
	text := fmt.Sprintf("%s\n%d\n%s\n", c.Origin, c.Size, c.Root)
	if len(more.Rotations) > 0 || more.Resume != nil || more.Slice != nil {
		data, err := json.Marshal(more)
		if err != nil {
			return Checkpoint{}, err
		}
		text += checkpointFormat + " " + string(data) + "\n"
	}
	key, err := noteVerifier(origin, signer.Key())
	if err != nil {
		return Checkpoint{}, fmt.Errorf("the origin %.140q has a space or a plus sign: %w", origin, err)
	}
	c.Note, err = note.Sign(&note.Note{Text: text}, noteSigner{key, func(message []byte) ([]byte, error) { return signer.Sign(ctx, message) }})
	return c, err
}
