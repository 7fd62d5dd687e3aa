package authority

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/fspath"
)

// A disk is where a contract's paths lie.
type disk struct {
	fspath.Disk
	base string // the contract's folder
}

func newDisk(c *Contract, options GateOptions) (d *disk, err error) {
	d = &disk{fspath.Disk{Local: !options.RemoteDisk, Home: options.UserHome}, options.Dir}
	if d.Home == "" {
		d.Home, _ = os.UserHomeDir() // with none, a contract that uses ~ is refused
	}
	if c.Path != "" {
		d.base = filepath.Dir(c.Path)
	}
	if d.base != "" {
		d.base, err = filepath.Abs(d.base)
	}
	return d, err
}

// detachedDisk stands in for a disk that is not known yet.
func detachedDisk(c *Contract) *disk {
	d := &disk{fspath.Disk{Home: "/~"}, "/(the contract's folder)"}
	if filepath.IsAbs(c.Path) {
		d.base = filepath.Dir(c.Path)
	}
	return d
}

func (d *disk) paths(entries []string, syntax fspath.Syntax) (set fspath.Set, err error) {
	for i, entry := range entries {
		if err := set.Add(d.Disk, entry, d.base, syntax); err != nil {
			return set, within(i, err)
		}
	}
	if set.IsEmpty() {
		return set, errors.New(`exceptions alone match nothing; list what they are exceptions to, such as "**"`)
	}
	return set, nil
}

// ownFiles are those that no contract can except.
type ownFiles struct {
	all     fspath.Set
	private fspath.Set // those that must not be searched either
}

func (d *disk) ownFiles(c *Contract, options GateOptions) (own ownFiles, err error) {
	for _, entry := range options.Protect {
		if err := own.all.Add(d.Disk, entry, "", fspath.Literal); err != nil || entry[0] == '!' {
			return own, fmt.Errorf("protect %s: want an absolute path, or a pattern that starts with **/", quote(entry))
		}
		if entry[0] != '*' {
			err = cmp.Or(err, own.private.Add(d.Disk, entry, "", fspath.Literal))
		}
	}
	if c.Path != "" {
		err = cmp.Or(err, own.all.Add(d.Disk, filepath.Join(d.base, filepath.Base(c.Path)), "", fspath.Literal))
	}
	return own, err
}

// A pathTest is under or glob.
type pathTest struct {
	fspath.Set
	entries   []string
	relation  string
	landmarks []string
}

func (d *disk) newUnderTest(entries []string) (test, error) {
	set, err := d.paths(entries, fspath.Folders)
	return &pathTest{set, entries, "under", set.Landmarks()}, err
}

func (d *disk) newGlobTest(entries []string) (test, error) {
	set, err := d.paths(entries, fspath.Globs)
	return &pathTest{set, entries, "that matches", set.Landmarks()}, err
}

func (t *pathTest) surely(c *call, v value) bool {
	if !c.isString(v) {
		return false
	}
	p := c.readPath(v.text, c.Dir)
	c.note = p.Doubt
	return t.Surely(p)
}

func (t *pathTest) may(c *call, v value) answer {
	if !c.isString(v) {
		return cantTell
	}
	switch p := c.readPath(v.text, c.Dir); {
	case t.May(p):
		return yes
	case p.Doubt != "":
		return c.doubt(p.Doubt)
	}
	return no
}

func (t *pathTest) String() string {
	return "a path " + t.relation + " " + listed(quoteEach(t.entries), ", ")
}

func (t *pathTest) keys() (keySpace, []string) {
	if t.landmarks != nil {
		return keySpace{keyword: "segment"}, t.landmarks
	}
	return keySpace{keyword: "path"}, t.Roots()
}

func (t *pathTest) probe(c *call, v value, lengths []int) bool {
	if !c.isString(v) {
		return false
	}
	p := c.readPath(v.text, c.Dir)
	for _, forms := range [...][]string{p.Real, p.Written} {
		for _, form := range forms {
			if t.landmarks != nil {
				c.probes = slices.AppendSeq(c.probes, strings.SplitSeq(fspath.Fold(form), "/"))
			} else {
				c.probeFolders(fspath.Fold(form), lengths)
			}
		}
	}
	return p.Doubt == ""
}

// probeFolders is probePrefixes for the prefixes that end with a whole segment.
func (c *call) probeFolders(name string, lengths []int) {
	for _, n := range lengths {
		if n == len(name) || n < len(name) && name[n] == '/' {
			c.probes = append(c.probes, name[:n])
		}
	}
}
