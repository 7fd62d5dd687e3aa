package evaluatecmd

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ambit/ambit/internal/cli/console"
)

// output is where the report goes. A file is written under a hidden name and
// renamed at the end, so that a run that fails leaves the last report in place.
type output struct {
	*console.Console
	path   string
	file   *os.File
	buffer *bufio.Writer
}

func openOutput(c *console.Console, path string) (*output, error) {
	if path == "" || path == "-" {
		return &output{Console: c}, nil
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("--output %s: not a regular file", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".ambit-report-*")
	if err != nil {
		return nil, fmt.Errorf("--output %s: %w", path, errors.Unwrap(err))
	}
	buffer := bufio.NewWriter(file)
	return &output{&console.Console{Out: buffer, Err: c.Err}, path, file, buffer}, nil
}

func (o *output) keep(wanted bool) error {
	if o.file == nil || !wanted {
		return o.discard()
	}
	if err := errors.Join(o.buffer.Flush(), o.file.Close()); err != nil {
		return errors.Join(err, os.Remove(o.file.Name()))
	}
	return os.Rename(o.file.Name(), o.path)
}

func (o *output) discard() error {
	if o.file == nil {
		return nil
	}
	return errors.Join(o.file.Close(), os.Remove(o.file.Name()))
}

// isAmong reports whether path is the same file as one of the others.
func isAmong(path string, others []string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(others, func(other string) bool {
		otherInfo, err := os.Stat(other)
		return err == nil && os.SameFile(info, otherInfo)
	})
}
