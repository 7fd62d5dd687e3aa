package cli_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/internal/home"
)

func TestLogScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "log"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("AMBIT_HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "capture": capture, "logevents": logEvents},
	})
}

// logEvents appends a file's lines, each "TIME TYPE PAYLOAD", to the home's log.
func logEvents(ts *testscript.TestScript, _ bool, args []string) {
	ctx := context.Background()
	h, err := home.At(ts.Getenv("AMBIT_HOME"))
	ts.Check(err)
	signer, err := h.Signer(ctx, home.Guard)
	ts.Check(err)
	log, err := audit.Open(ctx, h.Log(), signer)
	ts.Check(err)
	for line := range strings.Lines(ts.ReadFile(args[0])) {
		fields := strings.SplitN(line, " ", 3)
		at, err := time.Parse(time.RFC3339, fields[0])
		ts.Check(err)
		ts.Check(log.Append(ctx, audit.Event{At: at, Type: fields[1], Session: args[0], Payload: []byte(fields[2])}))
	}
	ts.Check(log.Close())
}
