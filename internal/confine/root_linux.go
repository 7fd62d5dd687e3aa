//go:build amd64 || arm64

package confine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	inert    = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnly = inert | unix.MOUNT_ATTR_RDONLY

	blankFile, blankFolder = "/dev/.blank-file", "/dev/.blank-folder"
)

func devices() []string {
	return []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}
}

// A tree is a copy of some mounts that is attached nowhere yet.
type tree struct {
	path string
	fd   int
}

// buildRoot replaces the host's files with those of the plan.
func buildRoot(plan *Plan) error {
	trees, err := copyTrees(plan)
	if err != nil {
		return err
	}
	if err := enterEmptyRoot(); err != nil {
		return fmt.Errorf("new root: %w", err)
	}
	for _, t := range trees {
		if err := cmp.Or(t.makePlace(), t.attach()); err != nil {
			return err
		}
	}
	links := append([]string{
		"/dev/fd", "/proc/self/fd", "/dev/stdin", "fd/0", "/dev/stdout", "fd/1", "/dev/stderr", "fd/2",
	}, plan.Links...)
	for link := range slices.Chunk(links, 2) {
		if _, err := os.Lstat(link[0]); err == nil {
			continue
		}
		if err := cmp.Or(os.MkdirAll(filepath.Dir(link[0]), 0o755), os.Symlink(link[1], link[0])); err != nil {
			return err
		}
	}
	return cmp.Or(narrow(plan), unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{Attr_set: readOnly}), os.Chdir(plan.Dir))
}

func copyTrees(plan *Plan) (trees []tree, err error) {
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(devices(), plan.Read, plan.Write)))) {
		var attributes uint64 = readOnly
		if slices.Contains(devices(), path) {
			attributes &^= unix.MOUNT_ATTR_NODEV
		} else if slices.Contains(plan.Write, path) {
			attributes = inert
		}
		fd, err := copyTree(path, attributes)
		if err != nil {
			return nil, err
		}
		trees = append(trees, tree{path, fd})
	}
	return trees, nil
}

func enterEmptyRoot() error {
	const stage, flags = "/dev", unix.MS_NOSUID | unix.MS_NODEV
	if err := unix.Mount("box", stage, "tmpfs", flags, "mode=755"); err != nil {
		return err
	}
	err := cmp.Or(os.Chdir(stage), os.Mkdir("proc", 0o755), os.MkdirAll("."+Scratch, 0o755),
		os.Mkdir("."+blankFolder, 0), os.WriteFile("."+blankFile, nil, 0),
		unix.Mount("scratch", "."+Scratch, "tmpfs", flags, "mode=700,size=1g"))
	if err != nil {
		return err
	}
	options := ""
	if os.Geteuid() == 0 {
		options = "subset=pid" // the rest of /proc shows root the kernel's secrets, even with no capabilities
	}
	// A container that covers parts of its /proc forbids a new one. The box then has none.
	if err := unix.Mount("proc", "proc", "proc", flags|unix.MS_NOEXEC|unix.MS_RDONLY, options); err != nil && !errors.Is(err, unix.EPERM) {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	return cmp.Or(unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/"))
}

// narrow pins, freezes and hides paths inside the mounts.
func narrow(plan *Plan) error {
	for _, path := range plan.Pinned {
		if err := cover(path, path, inert); err != nil {
			return err
		}
	}
	for _, path := range plan.Frozen {
		if err := cover(path, path, readOnly); err != nil {
			return err
		}
	}
	for _, path := range plan.Hidden {
		blank := blankFile
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			blank = blankFolder
		}
		if err := cover(path, blank, readOnly); err != nil {
			return err
		}
	}
	return nil
}

func cover(path, with string, attributes uint64) error {
	fd, err := copyTree(with, attributes)
	if err != nil {
		return err
	}
	return tree{path, fd}.attach()
}

// locate follows no link, so one swapped in since the plan was made leads nowhere.
func locate(path string) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

func copyTree(path string, attributes uint64) (int, error) {
	source, err := locate(path)
	if err != nil {
		return -1, fmt.Errorf("open %s: %w", path, err)
	}
	defer unix.Close(source)
	const whole = unix.AT_EMPTY_PATH | unix.AT_RECURSIVE
	fd, err := unix.OpenTree(source, "", whole|unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err == nil {
		err = unix.MountSetattr(fd, "", whole, &unix.MountAttr{Attr_set: attributes})
	}
	if err != nil {
		return -1, fmt.Errorf("mount %s: %w", path, err)
	}
	return fd, nil
}

func (t tree) makePlace() error {
	var stat unix.Stat_t
	switch err := unix.Fstat(t.fd, &stat); {
	case err != nil:
		return err
	case stat.Mode&unix.S_IFMT == unix.S_IFLNK:
		return fmt.Errorf("%s has become a link", t.path)
	case stat.Mode&unix.S_IFMT == unix.S_IFDIR:
		return os.MkdirAll(t.path, 0o755)
	}
	if _, err := os.Lstat(t.path); err == nil {
		return nil
	}
	return cmp.Or(os.MkdirAll(filepath.Dir(t.path), 0o755), os.WriteFile(t.path, nil, 0))
}

func (t tree) attach() error {
	defer unix.Close(t.fd)
	place, err := locate(t.path)
	if err == nil {
		defer unix.Close(place)
		err = unix.MoveMount(t.fd, "", place, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
	}
	if err != nil {
		return fmt.Errorf("mount on %s: %w", t.path, err)
	}
	return nil
}
