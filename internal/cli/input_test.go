package cli_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// reader is a command that reads the sample named after its @.
type reader struct {
	command, says string
}

var readers = []reader{
	{"check --contract @contract.json request.json", "allow"},
	{"check --contract contract.json @request.json", "allow"},
	{"check --contract @signed.json request.json", "allow"},
	{"contract validate @contract.json", "valid"},
	{"contract score @contract.json", "100"},
	{"contract enrol @passport.json", "clerk"},
	{"aap validate @card.json", "✓"},
	{"aap verify --card @card.json trace.json", "passed"},
	{"aap verify --card card.json @trace.json", "passed"},
	{"aap check-coherence -m @card.json -t card.json", "1.00"},
	{"afp validate @report.json", "OK"},
	{"afp validate-manifest @manifest.json", "OK"},
	{"evaluate @runs.jsonl", "low"},
	{"log verify --checkpoint @checkpoint.txt", "Verified"},
	{"log check @proof.json", "Verified"},
	{"attest commitment @secret.json", ""},
	{"attest tree add new.tree --from @commitments.txt", ""},
}

// desk is a folder of sample files, with a home.
type desk struct {
	mcpHome
	dir string
}

func newDesk(t *testing.T) desk {
	d := desk{newMCPHome(t, ""), t.TempDir()}
	samples, err := txtar.ParseFile("testdata/samples/files.txtar")
	require.NoError(t, err)
	for _, file := range samples.Files {
		d.write(file.Name, string(file.Data))
	}
	for _, made := range [][2]string{
		{"signed.json", "contract sign contract.json"}, {"passport.json", "id passport --agent clerk"},
		{"commitments.txt", "attest secret --principal acme secret.json"},
		{"resumed.txt", "resume"}, {"checkpoint.txt", "log checkpoint"}, {"proof.json", "log prove 1"},
	} {
		cmd := d.command(strings.Fields(made[1])...)
		cmd.Dir = d.dir
		out, err := cmd.Output()
		require.NoError(t, err, made[1])
		d.write(made[0], string(out))
	}
	return d
}

func (d desk) write(name, text string) {
	require.NoError(d.t, os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600))
}

// try runs r on a copy of its sample that is changed and renamed.
func (d desk) try(r reader, name string, change func(string) string) (output string, status int) {
	args := strings.Fields(r.command)
	at := slices.IndexFunc(args, func(arg string) bool { return arg[0] == '@' })
	d.write(name, change(d.sample(r)))
	args[at] = name
	require.NoError(d.t, os.RemoveAll(filepath.Join(d.dir, "new.tree")))
	cmd := d.command(args...)
	cmd.Dir = d.dir
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func (d desk) sample(r reader) string {
	_, rest, _ := strings.Cut(r.command, "@")
	text, err := os.ReadFile(filepath.Join(d.dir, strings.Fields(rest)[0]))
	require.NoError(d.t, err)
	return string(text)
}

func unchanged(text string) string { return text }

func TestOrdinaryFilesReadLikeCleanOnes(t *testing.T) {
	t.Parallel()
	const name = "Zoë’s 文件 (copy).JSON"
	changes := map[string]func(string) string{
		"a byte-order mark and CRLF": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"blank lines":                func(s string) string { return s + "\n\n" },
		"no final newline":           func(s string) string { return strings.TrimSuffix(s, "\n") },
		"UTF-16": func(s string) string {
			var encoded []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
				encoded = append(encoded, byte(unit), byte(unit>>8))
			}
			return string(encoded)
		},
	}
	d := newDesk(t)
	for _, r := range readers {
		want, status := d.try(r, "plain", unchanged)
		require.Zero(t, status, "%s: %s", r.command, want)
		assert.Contains(t, want, r.says, r.command)
		for saved, change := range changes {
			got, status := d.try(r, name, change)
			assert.Zero(t, status, "%s, with %s", r.command, saved)
			assert.Equal(t, want, strings.ReplaceAll(got, name, "plain"), "%s, with %s", r.command, saved)
		}
		got, status := d.try(r, name, func(string) string { return "" })
		assert.Equal(t, 1, status, "%s, of an empty file", r.command)
		assert.Contains(t, got, name, "%s names an empty file", r.command)
	}
}

func TestJSONThatNestsTooDeepIsRefusedByName(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	for _, r := range readers {
		if strings.HasSuffix(r.command, ".txt") {
			continue
		}
		got, status := d.try(r, "deep", func(string) string { return strings.Repeat(`{"a":`, 129) + "1" + strings.Repeat("}", 129) })
		assert.Equal(t, 1, status, r.command)
		assert.Contains(t, got, "128", r.command)
	}
}

func TestNoFileSteersTheTerminal(t *testing.T) {
	t.Parallel()
	const raw, escaped = "\x1b\u009b\u202e", `\u001b\u009b\u202e`
	d, stringEnd := newDesk(t), regexp.MustCompile(`(?:: ?|\[|^{\s*)"[^"]*(")`) // each value, and the first name
	for _, r := range readers {
		for _, change := range []func(string) string{unchanged, func(s string) string { return raw + s }} {
			got, _ := d.try(r, "a\u202e", change)
			assert.False(t, strings.ContainsAny(got, raw), "%s: %q", r.command, got)
		}
		if strings.Contains(r.command, "@signed") || strings.Contains(r.command, "@proof") {
			continue // any edit gives the same refusal
		}
		for _, match := range stringEnd.FindAllStringSubmatchIndex(d.sample(r), -1) {
			got, _ := d.try(r, "a", func(s string) string { return s[:match[2]] + escaped + s[match[2]:] })
			assert.False(t, strings.ContainsAny(got, raw), "%s: %q", r.command, got)
		}
	}
}

func TestReportReadsALogFromAPipe(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	log, err := os.ReadFile(filepath.Join(d.home, "audit.jsonl"))
	require.NoError(t, err)
	want := d.run("report", "--json", filepath.Join(d.home, "audit.jsonl"))
	for _, pipe := range []string{"-", "/dev/stdin"} {
		if _, err := os.Stat(pipe); err != nil && pipe != "-" {
			continue
		}
		cmd, scratch := d.command("report", "--json", pipe), t.TempDir()
		cmd.Stdin, cmd.Env = bytes.NewReader(log), append(cmd.Env, fmt.Sprint("TMPDIR=", scratch))
		got, err := cmd.Output()
		require.NoError(t, err, pipe)
		assert.JSONEq(t, want, string(got))
		left, _ := os.ReadDir(scratch)
		assert.Empty(t, left)
	}
}
