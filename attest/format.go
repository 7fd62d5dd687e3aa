package attest

import (
	"bytes"

	"github.com/consensys/gnark-crypto/ecc/bn254"
	"github.com/consensys/gnark-crypto/ecc/bn254/fp"

	"github.com/ambit/ambit/internal/strictjson"
)

const (
	secretFormat       = "ambit-attest-secret/1"
	membershipFormat   = "ambit-attest-membership/1"
	attestationFormat  = "ambit-attestation/1"
	treeFormat         = "ambit-attest-tree/1"
	verifyingKeyFormat = "ambit-attest-verifying-key/1"
	provingKeyFormat   = "ambit-attest-proving-key/1"
	ceremonyFormat     = "ambit-attest-ceremony/1"
)

const g1Size, g2Size = bn254.SizeOfG1AffineUncompressed, bn254.SizeOfG2AffineUncompressed

// readDocument decodes JSON of one format, in which every member is known and
// the named ones are present.
func readDocument(data []byte, format string, out any, required ...string) error {
	document, err := strictjson.Parse(data)
	if err != nil {
		return malformed("%w", err)
	}
	if got := document.Get("format").Text(); got != format {
		return wrongFormat(got, format)
	}
	for _, name := range required {
		if raw := document.Get(name).Raw(); raw == "" || raw == "null" {
			return malformed("%s is missing", name)
		}
	}
	if err := strictjson.UnmarshalClosed(data, out); err != nil {
		return malformed("%w", err)
	}
	return nil
}

// cutFormatLine returns what follows the first line of a binary file.
func cutFormatLine(data []byte, format string) ([]byte, error) {
	line, rest, _ := bytes.Cut(data, []byte("\n"))
	if string(line) == format {
		return rest, nil
	}
	if !bytes.HasPrefix(line, []byte("ambit-")) { // it may be any file, so show none of it
		line = nil
	}
	return nil, wrongFormat(string(line), format)
}

func wrongFormat(got, want string) error {
	if got == "" {
		return malformed("not in the format %q", want)
	}
	return malformed("has format %.60q, and this release reads %q here", got, want)
}

func appendG1(out []byte, points ...bn254.G1Affine) []byte {
	for i := range points {
		out = appendCoordinates(out, &points[i].X, &points[i].Y)
	}
	return out
}

func appendG2(out []byte, points ...bn254.G2Affine) []byte {
	for i := range points {
		p := &points[i]
		out = appendCoordinates(out, &p.X.A1, &p.X.A0, &p.Y.A1, &p.Y.A0)
	}
	return out
}

func appendCoordinates(out []byte, coordinates ...*fp.Element) []byte {
	for _, coordinate := range coordinates {
		raw := coordinate.Bytes()
		out = append(out, raw[:]...)
	}
	return out
}

// pointReader reads points whose number the caller knows, so that no length in
// a file decides an allocation. It keeps the first fault for finish to report.
type pointReader struct {
	data []byte
	err  error
}

func (r *pointReader) require(ok bool, problem string) {
	if !ok && r.err == nil {
		r.err = malformed("%s", problem)
	}
}

// take returns the next n bytes, or zeros if the data has run out.
func (r *pointReader) take(n int) []byte {
	if len(r.data) < n {
		r.require(false, "the data is cut short")
		return make([]byte, n)
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

func (r *pointReader) coordinates(coordinates ...*fp.Element) {
	for _, coordinate := range coordinates {
		r.require(coordinate.SetBytesCanonical(r.take(fp.Bytes)) == nil, "a coordinate is not below the order of the field")
	}
}

func (r *pointReader) g1List(n int) []bn254.G1Affine {
	points := make([]bn254.G1Affine, n)
	for i := range points {
		r.coordinates(&points[i].X, &points[i].Y)
		r.require(points[i].IsOnCurve(), "a point is not on the curve")
	}
	return points
}

func (r *pointReader) g2List(n int) []bn254.G2Affine {
	points := make([]bn254.G2Affine, n)
	for i := range points {
		p := &points[i]
		r.coordinates(&p.X.A1, &p.X.A0, &p.Y.A1, &p.Y.A0)
		r.require(p.IsOnCurve(), "a point is not on the curve")
	}
	return points
}

func (r *pointReader) finiteG1() bn254.G1Affine {
	point := r.g1List(1)[0]
	r.require(!point.IsInfinity(), "a point is at infinity")
	return point
}

func (r *pointReader) finiteG2() bn254.G2Affine {
	point := r.g2List(1)[0]
	r.require(!point.IsInfinity(), "a point is at infinity")
	return point
}

func (r *pointReader) finish() error {
	r.require(len(r.data) == 0, "there is data after the end")
	return r.err
}
