package attest

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"io"

	"github.com/consensys/gnark-crypto/ecc/bn254"
	"github.com/consensys/gnark/backend/groth16/bn254/mpcsetup"
)

// contribution is the state of either phase after one party's turn.
type contribution interface {
	io.ReaderFrom
	io.WriterTo
	Contribute()
}

// acceptContribution moves the open phase on to data, if that follows from it.
func (c *Ceremony) acceptContribution(data []byte) error {
	if c.phase() == 1 {
		next := new(mpcsetup.Phase1)
		if err := readContribution(next, data, c.checkPhase1Layout); err != nil {
			return err
		}
		previous := c.powers
		c.powers = next
		return previous.Verify(next)
	}
	next := new(mpcsetup.Phase2)
	if err := readContribution(next, data, c.checkPhase2Layout); err != nil {
		return err
	}
	previous := c.openPhase().(*mpcsetup.Phase2)
	c.circuitPart = next
	return previous.Verify(next)
}

// readContribution checks every length in data before gnark allocates by it.
func readContribution(out contribution, data []byte, checkLayout func(*layout)) error {
	l := layout{pointReader{data: data}}
	checkLayout(&l)
	l.length([]byte{sha256.Size})
	l.take(sha256.Size) // the hash of the previous state
	if err := l.finish(); err != nil {
		return err
	}
	if _, err := out.ReadFrom(bytes.NewReader(data)); err != nil {
		return malformed("%w", err)
	}
	return nil
}

func (c *Ceremony) checkPhase1Layout(l *layout) {
	n := domainSize(c.system)
	for range 3 { // for τ, α and β
		l.updateProof()
	}
	l.length(binary.BigEndian.AppendUint64(nil, uint64(n)))
	l.g2(1)
	l.g1(2*n - 2)
	l.g2(n - 1)
	l.g1(2 * n)
}

func (c *Ceremony) checkPhase2Layout(l *layout) {
	l.length([]byte{0, 0}) // the circuit has no Pedersen commitments
	l.g1(1)
	for _, n := range []int{privateWires(c.system), domainSize(c.system) - 1} {
		l.length(binary.BigEndian.AppendUint32(nil, uint32(n)))
		l.g1(n)
	}
	l.g2(1)
	l.updateProof()
}

// layout walks gnark's encoding without decoding it.
type layout struct{ pointReader }

func (l *layout) length(want []byte) {
	l.require(bytes.Equal(l.take(len(want)), want), "a length does not fit the circuit")
}

func (l *layout) updateProof() {
	l.g1(1)
	l.g2(1)
}

func (l *layout) g1(n int) { l.compressedPoints(n, bn254.SizeOfG1AffineCompressed) }
func (l *layout) g2(n int) { l.compressedPoints(n, bn254.SizeOfG2AffineCompressed) }

// An uncompressed point is longer, so gnark would find its next length elsewhere.
func (l *layout) compressedPoints(n, size int) {
	const compressionFlags = 0b11 << 6
	for range n {
		l.require(l.take(size)[0]&compressionFlags != 0, "a point is not compressed")
	}
}
