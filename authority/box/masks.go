package box

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/ambit/ambit/authority"
)

// The stated limits on what a box searches before a run.
const (
	mostEntries = 1_000_000
	mostMasks   = 10_000
)

// search mounts each root, and masks whatever in it is less open than the root.
func (y *boundary) search(ctx context.Context) error {
	for _, root := range slices.Sorted(maps.Keys(y.roots)) {
		if y.isHidden(root) {
			delete(y.roots, root)
			continue
		}
		if y.roots[root]&read != 0 {
			y.plan.Read = append(y.plan.Read, root)
		}
		if y.roots[root]&write != 0 {
			y.plan.Write = append(y.plan.Write, root)
		}
		y.pinParents(root)
		if root != y.workspace || !y.temporary {
			if err := y.searchFrom(ctx, root, y.roots[root]); err != nil {
				return err
			}
		}
	}
	for _, start := range y.systemStarts() {
		if !y.isHidden(start) {
			if err := y.searchFrom(ctx, start, read); err != nil {
				return err
			}
		}
	}
	// What lies deeper is covered first, while it can still be reached.
	slices.Sort(y.plan.Hidden)
	y.plan.Hidden = slices.Compact(y.plan.Hidden)
	slices.Reverse(y.plan.Hidden)
	return nil
}

// systemStarts returns the parts of the system's folders that some rule names.
func (y *boundary) systemStarts() (starts []string) {
	for _, anchor := range y.reads.Anchors() {
		if resolved, err := filepath.EvalSymlinks(anchor); err == nil {
			for _, folder := range y.system {
				if within(resolved, folder) {
					starts = append(starts, resolved)
				} else if within(folder, resolved) {
					starts = append(starts, folder)
				}
			}
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

func (y *boundary) isHidden(path string) bool {
	return slices.ContainsFunc(y.plan.Hidden, func(hidden string) bool { return within(path, hidden) })
}

func (y *boundary) searchFrom(ctx context.Context, path string, open access) error {
	info, err := os.Lstat(path)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBoundary, err)
	}
	return y.visit(ctx, path, info.Mode().Type(), open)
}

// visit narrows a path to what is allowed, from what the mounts above it leave open.
func (y *boundary) visit(ctx context.Context, path string, kind fs.FileMode, open access) error {
	if y.seen++; y.seen > mostEntries || len(y.masked) > mostMasks {
		return fmt.Errorf("%w: its folders hold over %d entries, or over %d to mask; name narrower ones", ErrBoundary, mostEntries, mostMasks)
	}
	allowed, entries := y.inspect(path, kind)
	if kind&(fs.ModeSocket|fs.ModeNamedPipe) != 0 {
		allowed = 0 // a process outside may be at the other end
	}
	switch lost := open &^ allowed; {
	case lost == 0:
	case lost == write && open&read != 0:
		y.mask(&y.plan.Frozen, path)
		open = read
	default:
		y.mask(&y.plan.Hidden, path)
		return nil
	}
	for _, entry := range entries {
		if inner := filepath.Join(path, entry.Name()); y.roots[inner] == 0 || open&^y.roots[inner] != 0 {
			if err := y.visit(ctx, inner, entry.Type(), open); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// inspect allows nothing of a folder that it cannot search, or of a link by which
// a protected name leads elsewhere.
func (y *boundary) inspect(path string, kind fs.FileMode) (allowed access, entries []fs.DirEntry) {
	if allowed = y.accessTo(path); allowed == 0 || kind&fs.ModeSymlink != 0 && y.reads.ProtectsWithin(path) {
		return 0, nil
	}
	if kind.IsDir() {
		var err error
		if entries, err = os.ReadDir(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, nil
		}
	}
	return allowed, entries
}

func (y *boundary) mask(list *[]string, path string) {
	*list, y.masked[path] = append(*list, path), true
	y.pinParents(path)
}

// pinParents keeps a process from carrying a path off to where the next run would not mask it.
func (y *boundary) pinParents(path string) {
	for dir := filepath.Dir(path); y.inWritableRoot(filepath.Dir(dir)); dir = filepath.Dir(dir) {
		y.pinned[dir] = true
	}
}

// sweep sets aside what a process made under a name that it may not write. The
// kernel can mask only what exists.
func (y *boundary) sweep() (err error) {
	for _, root := range y.plan.Write {
		if info, statErr := os.Lstat(root); statErr == nil && (root != y.workspace || !y.temporary) {
			err = errors.Join(err, y.sweepFrom(root, info.Mode().Type()))
		}
	}
	return err
}

func (y *boundary) sweepFrom(path string, kind fs.FileMode) error {
	if y.masked[path] {
		return nil
	}
	allowed, entries := y.inspect(path, kind)
	if allowed&write == 0 {
		if y.roots[path] != 0 {
			return fmt.Errorf("%w: %s can no longer be searched", ErrTrespass, path)
		}
		aside := filepath.Join(filepath.Dir(path), authority.NewID("refused"))
		if err := os.Rename(path, aside); err != nil {
			return fmt.Errorf("%w: %q, which is still there: %w", ErrTrespass, path, err)
		}
		return fmt.Errorf("%w: %q is now %s", ErrTrespass, path, filepath.Base(aside))
	}
	var found []error
	for _, entry := range entries {
		if inner := filepath.Join(path, entry.Name()); y.roots[inner] == 0 {
			found = append(found, y.sweepFrom(inner, entry.Type()))
		}
	}
	return errors.Join(found...)
}
