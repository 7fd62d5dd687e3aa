// Package confine runs a program inside a boundary that the Linux kernel holds.
//
// Run starts this same binary again in new namespaces. There, this package's init
// takes over as process 1: it builds a root of the planned mounts, starts the program
// under Landlock and seccomp, and exits with it, which ends the whole namespace.
package confine

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Scratch is the one writable folder that no plan lists. It is private, and in memory.
const Scratch = "/dev/shm"

// Why a program did not start.
var (
	ErrUnavailable = errors.New("this system cannot confine a process")
	ErrNotFound    = errors.New("no such program")
	ErrCannotRun   = errors.New("cannot run the program")
)

// Plan is a program and all that it sees. Paths are absolute and lead through no link.
type Plan struct {
	Argv, Env []string
	Dir       string

	Read, Write []string // mounted where they are; a path may be in both
	Links       []string // pairs: a name, and where it leads
	Pinned      []string // folders that cannot be renamed, parents first
	Frozen      []string // made read-only
	Hidden      []string // covered by something empty that cannot be opened

	Network bool
	// Lifetime ends the program even while its parent is suspended.
	Lifetime time.Duration
}

func (p *Plan) lists(settings *[]string) []*[]string {
	return []*[]string{settings, &p.Argv, &p.Env, &p.Read, &p.Write, &p.Links, &p.Pinned, &p.Frozen, &p.Hidden}
}

// encode ends each string with NUL, since file names need not be the UTF-8 that JSON wants.
func (p *Plan) encode() (data []byte, err error) {
	settings := []string{p.Dir, fmt.Sprint(p.Network, int64(p.Lifetime))}
	for _, list := range p.lists(&settings) {
		for _, item := range *list {
			if strings.Contains(item, "\x00") {
				return nil, fmt.Errorf("%w: %.40q holds a NUL", ErrCannotRun, item)
			}
			data = append(append(append(data, '+'), item...), 0)
		}
		data = append(data, 0)
	}
	return data, nil
}

func decode(r *bufio.Reader) (*Plan, error) {
	var p Plan
	var settings []string
	for _, list := range p.lists(&settings) {
		for {
			item, err := r.ReadString(0)
			if err != nil {
				return nil, err
			}
			if len(item) == 1 {
				break
			}
			*list = append(*list, item[1:len(item)-1])
		}
	}
	if len(settings) != 2 || len(p.Argv) == 0 {
		return nil, errors.New("the plan is incomplete")
	}
	p.Dir = settings[0]
	_, err := fmt.Sscan(settings[1], &p.Network, &p.Lifetime)
	return &p, err
}
