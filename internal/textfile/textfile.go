// Package textfile reads text files as people save them: with or without a
// byte-order mark, CRLF, blank lines or a final newline.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ambit/ambit/internal/strictjson"
)

// NewReader returns r as UTF-8 with no byte-order mark.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadAll reads one document, up to the stated limit.
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(NewReader(r), strictjson.MaxSize+1))
	if len(data) > strictjson.MaxSize {
		return nil, strictjson.ErrTooLarge
	}
	return data, err
}

// Read is ReadAll for a file. Its errors name the file.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := ReadAll(file)
	if errors.Is(err, strictjson.ErrTooLarge) {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return data, err
}
