package home

import (
	"os"
	"path/filepath"
)

// Protected lists what no guarded call may name, whatever its contract says:
// the home, and the files in which agent hosts set up their hooks and MCP
// servers. It is the value for authority.GateOptions.Protect.
func (h *Home) Protected() []string {
	paths := []string{
		h.Dir,
		"**/.claude/settings.json", "**/.claude/settings.local.json", "**/.claude.json", "**/.mcp.json",
		"**/managed-settings.json", "**/managed-settings.d", "**/managed-mcp.json", "**/claude_desktop_config.json",
		"**/.cursor/mcp.json", "**/.cursor/hooks.json", "**/.vscode/mcp.json",
		"**/.codex/config.toml", "**/.gemini/settings.json", "**/windsurf/mcp_config.json",
	}
	if user, err := os.UserHomeDir(); err == nil && filepath.IsAbs(user) {
		// Named outright too, as it may be a link to a file of another name.
		paths = append(paths, filepath.Join(user, ".claude", "settings.json"))
	}
	if config, err := os.UserConfigDir(); err == nil && filepath.IsAbs(config) {
		paths = append(paths, filepath.Join(config, "Code", "User", "mcp.json"))
	}
	return paths
}
