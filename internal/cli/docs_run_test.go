package cli_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/testenv"
)

var slowDocs = flag.Bool("slow", false, "run the manual's slow blocks too")

// TestDocsCommandsRun runs each page's sh blocks and client settings in order, in
// an empty folder that holds the page's named files.
func TestDocsCommandsRun(t *testing.T) {
	bash := testenv.Program(t, "bash")
	eachPage(t, func(t *testing.T, _, _ string, blocks []docBlock) {
		script := "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n"
		for _, block := range blocks {
			script += block.script(t)
		}
		home := t.TempDir()
		script = strings.NewReplacer("/home/you/go/bin/", "", "/home/you", home, "127.0.0.1:8080", mcpFreeAddress(t)).Replace(script)

		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
		defer cancel()
		shell := exec.CommandContext(ctx, bash, "-exc", script)
		shell.Dir, shell.WaitDelay = t.TempDir(), 10*time.Second
		shell.Env = append(os.Environ(), "PATH="+offlinePrograms(t, script)+string(os.PathListSeparator)+os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0",
			"HOME="+home, "XDG_CONFIG_HOME=", "AMBIT_HOME="+filepath.Join(t.TempDir(), "home"), "AMBIT_STORE=", "FIRST_BEACON=one", "SECOND_BEACON=two")
		output, err := shell.CombinedOutput()
		require.NoError(t, err, "%s", output[max(0, len(output)-3000):])
	})
}

func (b docBlock) script(t *testing.T) (script string) {
	switch {
	case b.language == "sh", b.language == "sh slow" && *slowDocs:
		return b.text
	case b.file != "":
		return "mkdir -p " + filepath.Dir(b.file) + "\ncat > " + b.file + " <<'END OF FILE'\n" + b.text + "END OF FILE\n"
	case b.language == "json" && strings.Contains(b.text, `"mcpServers"`):
		var settings struct {
			MCPServers map[string]struct {
				Command string
				Args    []string
			}
		}
		require.NoError(t, json.Unmarshal([]byte(b.text), &settings))
		for _, server := range settings.MCPServers {
			script += fmt.Sprintf(`echo '{"jsonrpc":"2.0","id":1,"method":"tools/list"}' | %s '%s' | grep -q inputSchema`+"\n", server.Command, strings.Join(server.Args, "' '"))
		}
	}
	return script
}

// offlinePrograms returns a folder with an npx that runs the installed package,
// and a gh that lists no issues.
func offlinePrograms(t *testing.T, script string) string {
	for _, program := range []string{"curl", "jq"} {
		if strings.Contains(script, program+" ") {
			testenv.Program(t, program)
		}
	}
	programs := map[string]string{"gh": "echo '[]'"}
	if strings.Contains(script, "npx") {
		programs["npx"] = fmt.Sprintf(`package=$2; shift 2; exec node '%s'/"$package"/dist/index.js "$@"`, testenv.NodePackage(t, "."))
	}
	dir := t.TempDir()
	for name, text := range programs {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+text+"\n"), 0o700))
	}
	return dir
}
