// Package tracefile streams AP-Traces from wherever people keep them: a file with
// one trace or a list, JSON Lines, an audit log, or a folder of those.
package tracefile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
	"github.com/ambit/ambit/trace"
)

// Item is one trace, or one fault. A fault costs only the trace that it is in.
type Item struct {
	File  string
	Line  int // 0 for a fault of the whole file
	Trace *trace.Trace
	Err   error
	// InLog marks a trace from an audit log, and Sealed one whose log verified
	// under the trusted identity.
	InLog, Sealed bool
}

// Reader reads traces.
type Reader struct {
	Stdin io.Reader // read for the path "-"
	// Trusted is whose audit logs count as tamper evidence; it may be empty.
	Trusted did.DID
	// MustVerify makes it a fault for a log to be signed by anyone else.
	MustVerify bool
	// Skipped, if not nil, is told which entries of a folder were not read.
	Skipped func(folder string, names []string)
}

// Read yields the traces at each path. A folder means its *.json, *.jsonl and *.ndjson files, by name.
func (r Reader) Read(ctx context.Context, paths ...string) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for _, path := range paths {
			files, err := r.filesAt(path)
			if err != nil && !yield(Item{File: path, Err: err}) {
				return
			}
			for _, name := range files {
				f := file{Reader: r, path: name, yield: yield}
				if f.read(ctx); f.stopped {
					return
				}
			}
		}
	}
}

func (r Reader) filesAt(path string) (files []string, err error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	var skipped []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir():
			skipped = append(skipped, name+string(filepath.Separator))
		case slices.Contains([]string{".json", ".jsonl", ".ndjson"}, strings.ToLower(filepath.Ext(name))):
			files = append(files, filepath.Join(path, name))
		default:
			skipped = append(skipped, name)
		}
	}
	if len(skipped) > 0 && r.Skipped != nil {
		r.Skipped(path, skipped)
	}
	if err == nil && len(files) == 0 {
		err = errors.New("the folder has no *.json or *.jsonl file")
	}
	return files, err
}

// file is the reading of one input.
type file struct {
	Reader
	path    string
	yield   func(Item) bool
	items   int
	stopped bool
}

func (f *file) emit(item Item) {
	if item.File = f.path; f.path == "-" {
		item.File = "standard input"
	}
	f.items++
	f.stopped = f.stopped || !f.yield(item)
}

func (f *file) read(ctx context.Context) {
	input := f.Stdin
	if f.path != "-" {
		opened, err := os.Open(f.path)
		if err != nil {
			f.emit(Item{Err: err})
			return
		}
		defer opened.Close()
		input = opened
	}
	start := make([]byte, sniffLength)
	n, _ := io.ReadFull(input, start) // a fault comes again with the next read
	input = io.MultiReader(bytes.NewReader(start[:n]), input)
	if isLog(start[:n]) {
		f.readLog(ctx, input)
		return
	}
	for document, err := range textfile.Documents(input) {
		if err != nil {
			f.emit(Item{Line: document.Line, Err: err})
		} else {
			f.readDocument(document)
		}
		if f.stopped {
			return
		}
	}
	if f.items == 0 {
		f.emit(Item{Err: errors.New("it holds no trace")})
	}
}

func (f *file) readDocument(document textfile.Document) {
	if !bytes.HasPrefix(bytes.TrimSpace(document.Data), []byte("[")) {
		f.emit(parse(document))
		return
	}
	list, err := strictjson.Parse(document.Data)
	if err != nil {
		f.emit(Item{Line: document.Line, Err: document.Locate(err)})
	}
	line, counted := document.Line, 0
	for item := range list.Items() {
		line, counted = line+bytes.Count(document.Data[counted:item.Offset()], []byte("\n")), item.Offset()
		f.emit(parse(textfile.Document{Line: line, Data: []byte(item.Raw())}))
	}
}

func parse(document textfile.Document) Item {
	t, err := trace.Parse(document.Data)
	if located, ok := errors.AsType[*strictjson.Error](err); ok {
		err = fmt.Errorf("%w: %w", trace.ErrInvalid, document.Locate(located))
	}
	return Item{Line: document.Line, Trace: t, Err: err}
}
