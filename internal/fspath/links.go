package fspath

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
)

const mostLinks = 40 // as in Linux

// resolve follows an absolute path in the order that the system does. What does
// not exist yet is taken as written, so a dangling link leads to its target.
func (p *Path) resolve(pending string) {
	at, missing, links := "/", 0, 0
	for pending != "" {
		var name string
		name, pending, _ = strings.Cut(pending, "/")
		switch name {
		case "", ".":
			continue
		case "..":
			at, missing = path.Dir(at), max(missing-1, 0)
			continue
		}
		next := strings.TrimSuffix(at, "/") + "/" + name
		if missing > 0 {
			at, missing = next, missing+1
			continue
		}
		target, err := os.Readlink(next)
		if err != nil {
			at = next
			if !errors.Is(err, syscall.EINVAL) { // which says: it exists, and is no link
				missing = 1
				p.doubtUnlessMissing(err)
			}
			continue
		}
		if links++; links > mostLinks {
			p.Doubt = "its links go round in a loop"
			return
		}
		p.noteLink(next, pending)
		if pending = target + "/" + pending; path.IsAbs(target) {
			at = "/"
		}
	}
	p.Real = appendNew(p.Real, at)
}

func (p *Path) doubtUnlessMissing(err error) {
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		p.Doubt = "a part of it cannot be inspected"
	}
}

func (p *Path) noteLink(link, pending string) {
	if strings.HasPrefix(link, "/proc/") {
		p.Doubt = "it passes through a link that differs for each process"
	}
	if strings.Trim(pending, "/") == "" {
		p.Real = appendNew(p.Real, link) // a tool may act on the link itself
	} else if !strings.Contains(pending, "..") {
		p.Written = appendNew(p.Written, path.Join(link, pending))
	}
}
