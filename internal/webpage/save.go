package webpage

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/ambit/ambit/internal/safefile"
)

// Save writes a page to a file. It replaces an earlier page, and nothing else.
func Save(path string, write func(io.Writer) error) error {
	if old, err := os.Open(path); err == nil {
		begins, err := io.ReadAll(io.LimitReader(old, int64(len(start))))
		if old.Close(); err != nil || len(begins) > 0 && string(begins) != start {
			return fmt.Errorf("%s exists and is not a page of Ambit's; name another file", path)
		}
	}
	var page bytes.Buffer
	if err := write(&page); err != nil {
		return err
	}
	return safefile.Replace(path, page.Bytes())
}
