package evaluate

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/textfile"
)

// Read streams the traces in r, which is JSON or JSON Lines, perhaps gzipped,
// in any Format. Errors start with name and give the line; each comes with a
// Trace that has only its Source, and the stream goes on after it if it can.
//
// A trace that is one record comes as soon as it is read. Traces that are spread
// over records (log entries, spans, runs) come at the end, in order of first mention.
// Of an audit log only 64 MiB is held: past that, the sessions that have been quiet
// for longest come early, and one that goes on afterwards comes again with the rest.
func Read(name string, r io.Reader) iter.Seq2[Trace, error] {
	return func(yield func(Trace, error) bool) {
		in := &importer{file: name, yield: yield}
		plain, err := decompress(r)
		if err != nil {
			in.fail(0, err)
			return
		}
		for document, err := range textfile.Documents(plain) {
			if err != nil {
				in.fail(document.Line, err)
				break
			}
			if in.document(document); in.stopped {
				return
			}
		}
		in.finish()
	}
}

// ReadFiles is Read for each file in turn. A folder stands for the .json, .jsonl
// and .ndjson files under it, gzipped or not, in order of name; hidden ones are left out.
func ReadFiles(paths ...string) iter.Seq2[Trace, error] {
	return func(yield func(Trace, error) bool) {
		for _, path := range paths {
			for file, err := range traceFiles(path) {
				if err != nil && !yield(Trace{Source: Source{File: file}}, err) {
					return
				}
				if err == nil && !readFile(file, yield) {
					return
				}
			}
		}
	}
}

func readFile(path string, yield func(Trace, error) bool) bool {
	file, err := os.Open(path)
	if err != nil {
		return yield(Trace{Source: Source{File: path}}, err)
	}
	defer file.Close()
	for trace, err := range Read(path, file) {
		if !yield(trace, err) {
			return false
		}
	}
	return true
}

func traceFiles(root string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			yield(root, err)
			return
		}
		found := false
		_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error { // errors go to yield
			hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
			if hidden && entry.IsDir() {
				return fs.SkipDir
			}
			if err == nil && (hidden || entry.IsDir() || !isTraceFile(name)) {
				return nil
			}
			found = true
			path := filepath.Join(root, name)
			if err != nil {
				err = fmt.Errorf("%s: %w", root, err)
			}
			if !yield(path, err) {
				return fs.SkipAll
			}
			return nil
		})
		if !found {
			yield(root, fmt.Errorf("%s: the folder holds no .json or .jsonl file", root))
		}
	}
}

func isTraceFile(name string) bool {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	return slices.Contains([]string{".json", ".jsonl", ".ndjson"}, extension)
}

func decompress(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		return buffered, nil
	}
	return gzip.NewReader(buffered)
}
