package cli_test

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/home"
	"github.com/ambit/ambit/internal/testenv"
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

func TestAGuardsCallsBecomeReceiptsThatCheck(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	contract, err := authority.ParseContract("contract.json", []byte(
		`{"version":"ambit/1","purpose":"Send mail","capabilities":[{"resource":"mail","actions":["send"],"decision":"ask"}]}`))
	require.NoError(t, err)
	g, err := guard.Open(ctx, dir, guard.Config{Contract: contract})
	require.NoError(t, err)
	defer g.Close()
	admit := func(action, arguments string) *guard.Admission {
		admission, err := g.Admit(ctx, guard.Call{Resource: "mail", Action: action, Arguments: []byte(arguments)})
		require.NoError(t, err)
		return admission
	}
	ambit := func(input string, args ...string) string {
		command := exec.CommandContext(ctx, "ambit", append([]string{"--home", dir}, args...)...)
		command.Stdin = strings.NewReader(input)
		out, err := command.CombinedOutput()
		require.NoError(t, err, string(out))
		return string(out)
	}
	const letter = `{"to":"a@acme.example","password":"correct horse battery"}`
	require.NoError(t, g.Operator().Answer(ctx, admit("send", letter).ApprovalID, authority.Answer{Approve: true}, "test"))
	ambit("", "id", "rotate")
	require.NoError(t, admit("send", letter).Finish(ctx, guard.Outcome{Err: errors.New("bounced")}))
	admit("delete", `{"a":1,"a":2}`)

	bundles := ambit("", "log", "export")
	assert.NotContains(t, bundles, "correct horse")
	assert.Equal(t, 2, strings.Count(bundles, `"signedApprovalReceipt"`))
	assert.Regexp(t, `(?s)ask, approval_required.*allow, failed.*deny, blocked`, ambit(bundles, "log", "check", "-"))
	schema := testenv.UpstreamSchema(t, "authority/schemas/ledger-receipt-v1.schema.json")
	for receipt := range strings.Lines(ambit("", "log", "export", "--format", "receipts")) {
		require.NoError(t, schema.Validate([]byte(receipt)))
		assert.Contains(t, receipt, `"purpose":"Send mail"`)
	}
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
