package integrations_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/feedback/integrations"
)

func ExampleNamed() {
	cursor, _ := integrations.Named("cursor")
	fmt.Println(cursor.Project)
	// Output: .cursor/rules/afp-report.mdc
}

func TestTheInstructionsShowAValidReport(t *testing.T) {
	for _, integration := range integrations.All() {
		_, rest, _ := strings.Cut(integration.Text(), "<<'JSON'")
		partial, _, _ := strings.Cut(rest, "\nJSON")
		_, err := feedback.BuildReport([]byte(partial), time.Now())
		require.NoError(t, err, integration.Name)
	}
}

func TestInstallNeverLosesTheUsersText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "SKILL.md")
	require.NoError(t, os.WriteFile(path, []byte("mine"), 0o600))
	codex, err := integrations.Named("codex")
	require.NoError(t, err)
	require.ErrorIs(t, codex.Install(path, false), fs.ErrExist)
	for _, force := range []bool{true, true, false} {
		require.NoError(t, codex.Install(path, force))
		backup, err := os.ReadFile(path + ".bak")
		require.NoError(t, err)
		require.Equal(t, "mine", string(backup))
	}
}
