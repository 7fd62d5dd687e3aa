package cli_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/testenv"
)

// docBlock is a fenced block of a page: ```language file=name. The language "sh slow" takes minutes.
type docBlock struct{ language, file, text string }

var (
	docFence = regexp.MustCompile("(?ms)^ *```(\\w*(?: slow)?)(?: file=(\\S+))?\n(.*?)^ *```$")
	docLink  = regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
)

func eachPage(t *testing.T, check func(t *testing.T, path, text string, blocks []docBlock)) {
	top, _ := filepath.Glob(filepath.Join(testenv.Root(t), "*.md"))
	manual, _ := filepath.Glob(filepath.Join(testenv.Root(t), "docs", "*.md"))
	require.NotEmpty(t, manual)
	for _, path := range slices.Concat(top, manual) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			var blocks []docBlock
			for _, match := range docFence.FindAllStringSubmatch(string(data), -1) {
				blocks = append(blocks, docBlock{match[1], match[2], match[3]})
			}
			check(t, path, docFence.ReplaceAllString(string(data), ""), blocks)
		})
	}
}

func unindented(code string) string {
	var lines []string
	for line := range strings.Lines(code) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(lines, "\n")
}

func TestDocsCodeComesFromTestedFiles(t *testing.T) {
	var tested []string
	require.NoError(t, fs.WalkDir(os.DirFS(testenv.Root(t)), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "node_modules" && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, "_test.go") && (!strings.HasPrefix(path, "examples/") || !strings.HasSuffix(path, ".go")) {
			return err
		}
		data, err := os.ReadFile(filepath.Join(testenv.Root(t), path))
		tested = append(tested, unindented(string(data)))
		return err
	}))
	eachPage(t, func(t *testing.T, _, _ string, blocks []docBlock) {
		for _, block := range blocks {
			switch block.language {
			case "go":
				assert.True(t, slices.ContainsFunc(tested, func(file string) bool { return strings.Contains(file, unindented(block.text)) }), "no example or test has:\n%s", block.text)
			case "json":
				for line := range strings.Lines(block.text) {
					if strictjson.Validate([]byte(line)) != nil { // so not JSON Lines
						assert.NoError(t, strictjson.Validate([]byte(block.text)), block.text)
						break
					}
				}
			}
		}
	})
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string, _ []docBlock) {
		for _, link := range docLink.FindAllStringSubmatch(text, -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(path), link[1]))
			assert.NoError(t, err)
		}
	})
}
