package console

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Colour is an ANSI text attribute.
type Colour string

// The colours that commands use.
const (
	Bold   Colour = "1"
	Faint  Colour = "2"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
	Cyan   Colour = "36"
)

// Paint colours text for standard output, if that is a terminal and NO_COLOR is unset.
func (c *Console) Paint(colour Colour, text string) string {
	if !IsTerminal(c.Out) || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" {
		return text
	}
	return "\x1b[" + string(colour) + "m" + text + "\x1b[0m"
}

// IsTerminal reports whether a person is reading w.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
