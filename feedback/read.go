package feedback

import (
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

// ReadReports streams the reports in r: JSON, JSON Lines or a JSON list, of
// reports or of issues as gh and glab list them. Others may have screened them
// less well, so secrets and e-mail addresses are masked. A bad report yields an
// error and the stream goes on.
func ReadReports(r io.Reader) iter.Seq2[*Report, error] {
	return func(yield func(*Report, error) bool) {
		for document, err := range textfile.Documents(r) {
			if err != nil {
				yield(nil, err)
				return
			}
			for report, err := range reportsOf(document.Data) {
				if err != nil {
					err = document.Locate(err)
				}
				if !yield(report, err) {
					return
				}
			}
		}
	}
}

func reportsOf(data []byte) iter.Seq2[*Report, error] {
	return func(yield func(*Report, error) bool) {
		value, err := strictjson.Parse(data)
		if err != nil {
			yield(ParseReport(data)) // for its careful error
			return
		}
		items, isList := []strictjson.Value{value}, value.Kind() == strictjson.Array
		if isList {
			items = slices.Collect(value.Items())
		}
		for i, item := range items {
			for _, document := range unwrapIssue(item) {
				report, err := ParseReport([]byte(document))
				if err == nil {
					report, err = report.Redacted()
				}
				if err != nil && isList {
					err = fmt.Errorf("item %d: %w", i+1, err)
				}
				if !yield(report, err) {
					return
				}
			}
		}
	}
}

// unwrapIssue returns the reports in an issue, which may be none, or else the item itself.
func unwrapIssue(item strictjson.Value) []string {
	if item.Get("report_id").Kind() == strictjson.Absent {
		for _, name := range []string{"body", "description"} {
			if body := item.Get(name); body.Kind() != strictjson.Absent {
				return reportsIn(body.Text())
			}
		}
	}
	return []string{item.Raw()}
}

// ReportFiles lists the files of reports at path. For a project or its .afp
// folder, these are its [Router.ReportFiles]. For another folder, they are its
// .json and .jsonl files at any depth.
func ReportFiles(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	var files []string
	err = filepath.WalkDir(path+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			if extension := filepath.Ext(path); (extension == ".json" || extension == ".jsonl") && entry.Name() != "afp.json" {
				files = append(files, path)
			}
			return nil
		case entry.Name() == ".afp":
			path = filepath.Dir(filepath.Clean(path))
		case !exists(filepath.Join(path, ".afp")):
			return nil
		}
		own, err := Router{Dir: path}.ReportFiles()
		if files = append(files, own...); err != nil {
			return err
		}
		return fs.SkipDir
	})
	return files, err
}

// ReportFiles lists the local sink and the drafts that were not discarded.
func (r Router) ReportFiles() (files []string, err error) {
	ledgers, err := r.readLedgers()
	if err != nil {
		return nil, err
	}
	if exists(r.path(localFile)) {
		files = append(files, r.path(localFile))
	}
	drafts, _ := fs.Glob(os.DirFS(r.path(draftsFolder)), "[^.]*.json") // the pattern is well formed
	for _, name := range drafts {
		if ledgers.refuseDiscarded(name[:len(name)-len(".json")]) == nil {
			files = append(files, r.path(draftsFolder, name))
		}
	}
	return files, nil
}
