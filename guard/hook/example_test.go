package hook_test

import (
	"context"
	"fmt"
	"os"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/guard/hook"
)

func ExampleHandle() {
	ctx, home := context.Background(), must(os.MkdirTemp("", "ambit"))
	defer os.RemoveAll(home)
	contract := must(authority.ParseContract("ambit.json", hook.StartingContract("/project")))
	g := must(guard.Open(ctx, home, guard.Config{Contract: contract}))
	defer g.Close()

	event := must(hook.Parse([]byte(`{"hook_event_name": "PreToolUse", "permission_mode": "default",
		"cwd": "/project", "tool_name": "Bash", "tool_input": {"command": "git push --force"}}`)))
	fmt.Println(must(hook.Handle(ctx, g, event)).Output.Decision)
	// Output: ask
}
