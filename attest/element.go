package attest

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"

	"github.com/consensys/gnark-crypto/ecc/bn254/fr"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr/poseidon2"
)

const hashWidth, fullRounds, partialRounds = 2, 8, 56

// Element is a member of the circuit's field: a commitment, root, nullifier,
// epoch or binding. Each has one text form, and they compare with ==.
type Element struct{ value fr.Element }

// ParseElement reads 64 lowercase hexadecimal digits.
func ParseElement(text string) (Element, error) {
	var e Element
	err := e.UnmarshalText([]byte(text))
	return e, err
}

func (e Element) String() string {
	raw := e.value.Bytes()
	return hex.EncodeToString(raw[:])
}

// MarshalText writes the element's one text form.
func (e Element) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText refuses every other spelling of an element, such as x + r.
func (e *Element) UnmarshalText(text []byte) error {
	var raw [fr.Bytes]byte
	if err := decodeHex(raw[:], text); err != nil {
		return err
	}
	if e.value.SetBytesCanonical(raw[:]) != nil {
		return errors.New("the number is not below the order of the field")
	}
	return nil
}

// decodeHex fills out from the one spelling that text may have.
func decodeHex(out, text []byte) error {
	if len(text) == hex.EncodedLen(len(out)) && !bytes.ContainsAny(text, "ABCDEF") {
		if _, err := hex.Decode(out, text); err == nil {
			return nil
		}
	}
	return fmt.Errorf("want %d lowercase hexadecimal digits", hex.EncodedLen(len(out)))
}

var compressor = sync.OnceValue(func() poseidon2.Compressor {
	return poseidon2.NewCompressor(poseidon2.NewPermutation(hashWidth, fullRounds, partialRounds))
})

// compress is H: Poseidon2's compression mode.
func compress(left, right Element) (hash Element) {
	compressor().CompressField(&hash.value, &left.value, &right.value)
	return hash
}

// hashToField is F.
func hashToField(purpose string, parts ...string) Element {
	var message []byte
	for _, part := range append([]string{Circuit + "/" + purpose}, parts...) {
		message = append(binary.BigEndian.AppendUint64(message, uint64(len(part))), part...)
	}
	digest := sha256.Sum256(message)
	var e Element
	e.value.SetBytes(digest[:])
	return e
}
