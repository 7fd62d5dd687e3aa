//go:build unix

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// A lab is a folder with a home in it, for one size of one subject. It keeps the
// first error, after which its measurements mean nothing.
type lab struct {
	settings
	*rand.Rand
	ctx       context.Context
	dir, self string
	err       error
}

func newLab(ctx context.Context, s settings, name string) (*lab, error) {
	ambit, pathErr := filepath.Abs(s.ambit)
	self, selfErr := os.Executable()
	if err := errors.Join(pathErr, selfErr); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(s.keep, name)
	s.ambit = ambit
	return &lab{settings: s, Rand: rand.New(rand.NewPCG(s.seed, 0)), ctx: ctx, dir: dir, self: self}, err
}

func (l *lab) close() {
	if l.keep == "" {
		_ = os.RemoveAll(l.dir) // it is temporary anyway
	}
}

func (l *lab) ok(err error) bool {
	l.err = cmp.Or(l.err, err)
	return l.err == nil
}

// expect keeps a quick wrong answer from passing for a result.
func (l *lab) expect(text, want string) {
	if !strings.Contains(text, want) {
		l.ok(fmt.Errorf("want %q in %.400q", want, text))
	}
}

// repeats is n, or a few in a quick run.
func (l *lab) repeats(n int) int {
	if l.quick {
		return min(n, 3)
	}
	return n
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l *lab) write(name, text string) string {
	l.ok(os.WriteFile(l.path(name), []byte(text), 0o600))
	return name
}

func (l *lab) read(name string) string {
	data, err := os.ReadFile(l.path(name))
	l.ok(err)
	return string(data)
}

// command is ambit under a meter, with its standard error in the file "stderr".
func (l *lab) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.ctx, l.self, append([]string{meterRole, "usage", l.ambit}, args...)...)
	cmd.Dir, cmd.Env = l.dir, []string{"AMBIT_HOME=" + l.path("home"), "HOME=" + l.path("user"), "PATH=" + os.Getenv("PATH")}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	stderr, err := os.Create(l.path("stderr"))
	l.ok(err)
	cmd.Stderr = stderr
	return cmd
}

func (l *lab) wait(cmd *exec.Cmd) (used usage) {
	err := cmd.Wait()
	l.ok(cmd.Stderr.(*os.File).Close())
	if err != nil {
		l.err = errors.Join(l.err, fmt.Errorf("ambit %s: %w: %.600s", strings.Join(cmd.Args[4:], " "), err, l.read("stderr")))
		return used
	}
	_, err = fmt.Sscan(l.read("usage"), &used.Wall, &used.CPU, &used.Peak)
	l.ok(err)
	return used
}

// opening keeps the start of an output that may be huge.
type opening struct{ strings.Builder }

func (o *opening) Write(p []byte) (int, error) {
	o.Builder.Write(p[:min(len(p), 64<<10-o.Len())])
	return len(p), nil
}

// run runs a command line, and returns the start of its output.
func (l *lab) run(line string, stdin io.Reader) (string, usage) {
	var out opening
	cmd := l.command(strings.Fields(line)...)
	cmd.Stdin, cmd.Stdout = stdin, &out
	l.ok(cmd.Start())
	used := l.wait(cmd)
	return out.String(), used
}

func (l *lab) output(line string) string {
	out, _ := l.run(line, nil)
	return strings.TrimSpace(out)
}

// prints measures a command line whose output must hold want.
func (l *lab) prints(want, line string) func() usage { return l.answers("", want, line) }

func (l *lab) answers(stdin, want, line string) func() usage {
	return func() usage {
		out, used := l.run(line, strings.NewReader(stdin))
		l.expect(out, want)
		return used
	}
}

// serving measures a server on a free loopback port, from its start until use returns.
func (l *lab) serving(use func(url string), args ...string) usage {
	cmd := l.command(args...)
	if !l.ok(cmd.Start()) {
		return usage{}
	}
	listening := regexp.MustCompile(`listening.*?(127\.0\.0\.1:\d+)\D`)
	var found []string
	for deadline := time.Now().Add(time.Minute); found == nil && l.ok(l.ctx.Err()); time.Sleep(2 * time.Millisecond) {
		if found = listening.FindStringSubmatch(l.read("stderr")); time.Now().After(deadline) {
			l.ok(errors.New("the server did not start"))
		}
	}
	if l.err == nil {
		use("http://" + found[1])
	}
	http.DefaultClient.CloseIdleConnections()
	l.ok(cmd.Cancel())
	return l.wait(cmd)
}

// post returns the body and header of the reply to a JSON request.
func (l *lab) post(url string, header http.Header, body string) (string, http.Header) {
	request, err := http.NewRequestWithContext(l.ctx, http.MethodPost, url, strings.NewReader(body))
	if !l.ok(err) {
		return "", nil
	}
	request.Header = header.Clone()
	request.Header.Set("Content-Type", "application/json")
	reply, err := http.DefaultClient.Do(request)
	if !l.ok(err) {
		return "", nil
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	l.ok(err)
	return string(text), reply.Header
}
