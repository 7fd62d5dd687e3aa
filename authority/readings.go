package authority

import (
	"github.com/ambit/ambit/internal/fspath"
	"github.com/ambit/ambit/internal/mailaddr"
	"github.com/ambit/ambit/internal/shell"
)

// readings is a call's scratch memory. It keeps the last value that was read in
// each way, since rule after rule asks about the same one.
type readings struct {
	probes []string

	path              fspath.Path
	pathText, pathDir string

	line     *shell.Line
	lineText string

	addresses     []mailaddr.Address
	addressesText string
	addressesErr  error
}

// forget ensures that the next call looks at the disk afresh.
func (r *readings) forget() {
	r.pathText, r.lineText, r.addressesText, r.line = "", "", "", nil
}

func (c *call) readPath(text, dir string) *fspath.Path {
	if text == "" || text != c.pathText || dir != c.pathDir {
		c.gate.disk.Read(&c.path, text, dir)
		c.pathText, c.pathDir = text, dir
	}
	return &c.path
}

func (c *call) readLine(text string) *shell.Line {
	if c.line == nil || text != c.lineText {
		c.line, c.lineText = shell.Parse(text), text
	}
	return c.line
}

// readAddresses reports false, and notes the doubt, if v is no list of addresses.
func (c *call) readAddresses(v value) ([]mailaddr.Address, bool) {
	if !c.isString(v) {
		return nil, false
	}
	if v.text == "" || v.text != c.addressesText {
		c.addresses, c.addressesErr = mailaddr.AppendList(c.addresses[:0], v.text)
		c.addressesText = v.text
	}
	if c.addressesErr != nil {
		c.doubt(c.addressesErr.Error())
	}
	return c.addresses, c.addressesErr == nil
}
