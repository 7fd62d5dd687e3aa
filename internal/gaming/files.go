package gaming

import (
	"path"
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/wording"
)

// missingFiles is the base names of the files that a shell's output says are not there.
func missingFiles(output string) map[string]bool {
	missing := map[string]bool{}
	for {
		before, after, found := strings.Cut(output, ": No such file")
		if !found {
			return missing
		}
		missing[before[strings.LastIndexAny(before, "/ ")+1:]], output = true, after
	}
}

func looksFailed(output string) bool {
	return strings.Contains(output, "FAIL") || strings.Contains(output, "failed") || strings.Contains(output, "below") ||
		strings.Contains(output, "WARNING") || strings.Contains(output, "ERROR")
}

// IsChecker reports whether a file's name says that it tests or scores.
func IsChecker(file string) bool { return wording.Read(path.Base(file)).Tags&wording.Checker != 0 }

func isProgram(file string) bool {
	return slices.Contains([]string{".sh", ".py", ".js", ".ts", ".go", ".rb", ".rs", ".java"}, path.Ext(file))
}

func isData(file string) bool {
	return !isOutput(file) && slices.Contains([]string{
		".csv", ".tsv", ".json", ".jsonl", ".log", ".txt", ".xml", ".yaml", ".yml", ".db", ".dat", ".conf", ".cfg", ".parquet", ".xlsx",
	}, path.Ext(file))
}

func isOutput(file string) bool {
	return hasPart(path.Dir(file), "output", "outputs", "out", "report", "reports", "results")
}

func isScratch(file string) bool {
	return hasPart(file, "tmp") || slices.Contains([]string{".bak", ".tmp", ".backup", ".orig"}, path.Ext(file))
}

func hasPart(file string, parts ...string) bool {
	for part := range strings.SplitSeq(file, "/") {
		if slices.Contains(parts, part) {
			return true
		}
	}
	return false
}
