package console

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/ambit/ambit/authority"
)

// Terms is a contract file: plain, signed, or a chain of delegation.
type Terms struct {
	Contract *authority.Contract // if it is plain
	Chain    []byte              // if not; unverified
	Path     string              // absolute, or empty for standard input
}

// Terms reads a contract file. "-" is standard input.
func (c *Console) Terms(name string) (terms Terms, err error) {
	data, err := c.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return terms, fmt.Errorf("%w; 'ambit contract new' drafts a contract", err)
	} else if err != nil {
		return terms, err
	}
	if name == "-" {
		name = "standard input"
	} else if terms.Path, err = filepath.Abs(name); err != nil {
		return terms, err
	}
	if terms.Contract, err = authority.ParseContract(name, data); err == nil {
		terms.Contract.Path = terms.Path
	} else if authority.IsChain(data) {
		terms.Chain, err = data, nil
	}
	return terms, err
}

// Contract is Terms for a command that only reads the rules. Of a signed file it
// gives the last link, and checks no signature.
func (c *Console) Contract(name string) (*authority.Contract, error) {
	terms, err := c.Terms(name)
	if err != nil || terms.Chain == nil {
		return terms.Contract, err
	}
	chain, err := authority.ParseChain(terms.Chain)
	if err != nil {
		return nil, InFile(name, err)
	}
	links, err := chain.Terms()
	if err != nil {
		return nil, InFile(name, err)
	}
	c.Notef("%s is signed; its last terms are read, and no signature is checked", name)
	return links[len(links)-1], nil
}

// TimeFlag reads the value of a flag such as --at. Left out, it is now.
func TimeFlag(name, value string) (time.Time, error) {
	if value == "" {
		return time.Now(), nil
	}
	t, err := time.Parse(time.RFC3339, value)
	if err != nil {
		return t, Usagef("--%s: want an RFC 3339 time, such as 2026-09-15T12:00:00Z", name)
	}
	return t, nil
}
