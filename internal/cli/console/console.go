// Package console is what every command shares: the streams, the home, input
// files, JSON and colour output, and exit statuses.
package console

import (
	"bufio"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ambit/ambit/internal/home"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/textfile"
)

// Console is one run of the command.
type Console struct {
	In       io.Reader
	Out, Err io.Writer
	HomeFlag string
}

// Home is --home, else $AMBIT_HOME, else "ambit" in the user's configuration
// folder. It creates nothing.
func (c *Console) Home() (*home.Home, error) {
	for _, dir := range []string{c.HomeFlag, os.Getenv("AMBIT_HOME")} {
		if dir != "" {
			return home.At(dir)
		}
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return nil, fmt.Errorf("%w; give --home or set AMBIT_HOME", err)
	}
	return home.At(filepath.Join(config, "ambit"))
}

// Open opens an input file as it is. "-" is standard input.
func (c *Console) Open(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(c.In), nil
	}
	return os.Open(path)
}

// Read reads one text document. "-" is standard input.
func (c *Console) Read(path string) ([]byte, error) {
	if path != "-" {
		return textfile.Read(path)
	}
	data, err := textfile.ReadAll(c.In)
	return data, InFile(path, err)
}

// InFile names the input file in an error about its content.
func InFile(path string, err error) error {
	if err == nil {
		return nil
	}
	if path == "-" {
		path = "standard input"
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Printf writes to standard output. Pass other people's text through safetext.
func (c *Console) Printf(format string, args ...any) {
	fmt.Fprintf(c.Out, format, args...)
}

// Notef writes a line of progress or a warning to standard error.
func (c *Console) Notef(format string, args ...any) {
	fmt.Fprintln(c.Err, "ambit:", safetext.Lines(fmt.Sprintf(format, args...)))
}

// JSON prints v as an indented document.
func (c *Console) JSON(v any) error {
	return c.printJSON(v, jsontext.WithIndent("  "))
}

// JSONLine prints v on one line.
func (c *Console) JSONLine(v any) error { return c.printJSON(v) }

func (c *Console) printJSON(v any, options ...json.Options) error {
	out := bufio.NewWriter(c.Out)
	if err := json.MarshalWrite(plainText{out}, v, append(options, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))...); err != nil {
		return err
	}
	return cmp.Or(out.WriteByte('\n'), out.Flush())
}

// plainText escapes what could steer a terminal. The encoder writes whole tokens, so it splits no character.
type plainText struct{ out io.StringWriter }

func (p plainText) Write(data []byte) (int, error) {
	_, err := p.out.WriteString(safetext.Lines(string(data)))
	return len(data), err
}
